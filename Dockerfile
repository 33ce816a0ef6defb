# The server alone: give it a database through NEO4J_URI, as docker-compose.yml does.
FROM node:26-slim AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
ENV NODE_ENV=production XDG_CACHE_HOME=/data/cache
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/schema.graphql /app/LICENSE ./
COPY --from=build /app/cypher cypher
COPY --from=build /app/seeds seeds
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js \
    && ln -s /app/dist/cli/main.js /usr/local/bin/skillgraph \
    && install -d -o node -g node /data
USER node
VOLUME /data
EXPOSE 4000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["node", "-e", "fetch('http://127.0.0.1:4000/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["skillgraph", "serve", "--host", "0.0.0.0", "--data", "/data"]
