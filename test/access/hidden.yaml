# Both tenants get `common`, and only one gets `hidden`. The role `limited` reads nothing in `hidden`.
common:
  skills:
    /open/plain: { rag: secret }
    /open/spare:
    /skills/global:
  bundles:
    /open/bundle: { skills: [/open/secret, /open/plain] }
  agents:
    /open/agent:
      roles: [limited]
      manage_skills: true
      tools: [/closed/tool]
      skills:
        [/open/secret, /open/vault, /closed, /closed/secret, secret, "@kit", plain, /open/bundle]
  nodes:
    /open/flow:
      type: raisin:Flow
      workflow_data:
        nodes:
          - id: step
            properties: { step_type: ai_agent, agent_ref: /open/agent, skills: [/open/secret] }
          - id: other
            properties: { step_type: ai_agent, agent_ref: /open/secret-agent }
  roles:
    limited:
      permissions:
        - path: /**
          workspace: functions
          operations: [read, create, update, delete, approve]
          condition: "!has(node.secret) && !node.path.startsWith('/closed') && !node.path.startsWith('/buckets')"
  users:
    limited: { roles: [limited] }

hidden:
  skills:
    /open/secret: { secret: true }
    /open/vault/inner: { secret: true }
    /open/secret-deleted: { secret: true }
    /closed/secret:
    /closed/plain:
    /skills/secret-global: { secret: true }
  bundles:
    /open/secret-bundle: { name: kit, secret: true, instruction: Hush, skills: [/open/spare] }
  agents:
    /open/secret-agent: { secret: true, manage_skills: true, skills: [/open/plain, /open/secret] }
  nodes:
    /closed/tool: { type: raisin:Function, description: Hush }
    /buckets/secret/page: { type: raisin:Document }
    /open/secret-flow:
      type: raisin:Flow
      secret: true
      workflow_data:
        nodes:
          - id: step
            properties:
              { step_type: ai_agent, agent_ref: /open/secret-agent, skills: [/open/plain] }
  roles:
    secret:
  groups:
    secret:
  users:
    secret:
