# Neither secret has a default. Make them once, then start:
#
#   (umask 077; printf 'NEO4J_PASSWORD=%s\nSKILLGRAPH_ADMIN_TOKEN=%s\n' \
#     "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env)
#   docker compose up
services:
  skillgraph:
    build: .
    init: true
    restart: unless-stopped
    ports:
      # This machine only. For others, put a proxy that speaks TLS in front.
      - 127.0.0.1:4000:4000
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
      SKILLGRAPH_ADMIN_TOKEN: ${SKILLGRAPH_ADMIN_TOKEN:?put it in .env, as the top of docker-compose.yml shows}
      SKILLGRAPH_URL: http://127.0.0.1:4000
    volumes:
      - skillgraph:/data
    depends_on:
      neo4j:
        condition: service_healthy

  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_http_enabled: "false"
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 1g
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD-SHELL", 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" ''RETURN 1''']
      interval: 10s
      timeout: 20s
      retries: 12

volumes:
  skillgraph:
  neo4j:
