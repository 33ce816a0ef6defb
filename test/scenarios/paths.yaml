# Globs, workspaces, node types, groups, inheritance and the built-in roles.
skills:
  /team-a/triage:
  /team-a/deep/er/escalate:
  /team-ab/audit:
  /team-b/refund:
  /team-b/public/welcome:
roles:
  a-subtree:
    permissions: [{ path: /team-a/**, operations: [read] }]
  one-level:
    permissions: [{ path: /team-?/*, operations: [read] }]
  any-public:
    permissions: [{ path: "**/public/**", operations: [read] }]
  elsewhere:
    permissions:
      - { path: /**, operations: [read], workspace: archive }
      - { path: /**, operations: [read], node_types: ["raisin:AIAgent"] }
      - { path: /**, operations: [create, update, delete, approve] }
  ping: { inherits: [pong, any-public] }
  pong: { inherits: [ping, a-subtree] }
groups:
  support: { roles: [any-public] }
users:
  subtree: { roles: [a-subtree] }
  level: { roles: [one-level] }
  member: { roles: [a-subtree], groups: [support] }
  cyclic: { roles: [ping] }
  mismatched: { roles: [elsewhere] }
  unknown: { roles: [no-such-role], groups: [no-such-group] }
  viewer: { roles: [viewer] }
callers:
  - user: subtree
    reads: [/team-a/triage, /team-a/deep/er/escalate]
  - user: level
    reads: [/team-a/triage, /team-b/refund]
  - user: member
    reads: [/team-a/triage, /team-a/deep/er/escalate, /team-b/public/welcome]
  - user: cyclic
    reads: [/team-a/triage, /team-a/deep/er/escalate, /team-b/public/welcome]
  - user: mismatched
    reads: []
  - user: unknown
    reads: []
  - user: viewer
    reads:
      - /team-a/triage
      - /team-a/deep/er/escalate
      - /team-ab/audit
      - /team-b/refund
      - /team-b/public/welcome
