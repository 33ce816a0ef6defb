# An agent reads its grant and nothing else, and a run only what both agent and user may read.
skills:
  /skills/tone:
  /skills/policy:
  /local/skills/policy:
  /library/refund:
  /library/payroll:
  /library/ungranted:
  /kit/member:
bundles:
  /kit/starter: { name: starter, skills: [/kit/member, /library/payroll] }
agents:
  /agents/plain: { skills: [/library/refund, "@starter"] }
  /agents/roleless: { roles: [], skills: [/library/refund] }
  /agents/powerful: { roles: [admin], skills: [/library/refund], global_skills: false }
roles:
  outside-local:
    permissions:
      - path: /**
        operations: [read]
        condition: "!node.path.startsWith('/local/') && node.name != 'payroll'"
users:
  limited: { roles: [outside-local] }
callers:
  - agent: /agents/plain
    reads: [/skills/tone, /local/skills/policy, /library/refund, /library/payroll, /kit/member]
  - agent: /agents/roleless
    reads: []
  - agent: /agents/powerful
    reads: [/library/refund]
  - user: limited
    reads: [/skills/tone, /skills/policy, /library/refund, /library/ungranted, /kit/member]
  - agent: /agents/plain
    user: limited
    reads: [/skills/tone, /library/refund, /kit/member]
