# Conditions allow only when they are true. One that fails, or is not a boolean, denies.
skills:
  /library/mine: { owner: owner, team: billing, level: "1" }
  /library/theirs: { owner: other, team: legal, level: "3" }
  /library/unlabelled:
  /library/impostor: { path: /trusted/impostor, created_by: owner, constructor: x, $typeName: y }
  /trusted/genuine: { level: high }
agents:
  /agents/junior: { roles: [low-level], skills: [/library, /trusted] }
roles:
  own:
    permissions: [{ path: /**, operations: [read], condition: node.owner == auth.user_id }]
  team:
    permissions: [{ path: /**, operations: [read], condition: node.team in auth.groups }]
  low-level:
    permissions: [{ path: /**, operations: [read], condition: int(node.level) < 2 }]
  built-in-names:
    permissions:
      - path: /**
        operations: [read]
        condition: node.path.startsWith('/trusted/') || node.created_by == auth.user_id
  staff:
    permissions:
      [{ path: /library/**, operations: [read], condition: "auth.email.endsWith('@example.com')" }]
  no-boolean:
    permissions: [{ path: /**, operations: [read], condition: node.name }]
users:
  owner: { roles: [own, built-in-names] }
  other: { roles: [own, built-in-names] }
  lawyer: { roles: [team], groups: [legal] }
  insider: { roles: [staff], email: insider@example.com }
  without-email: { roles: [staff, no-boolean] }
callers:
  - user: owner
    reads: [/library/mine, /trusted/genuine]
  - user: other
    reads: [/library/theirs, /trusted/genuine]
  - user: lawyer
    reads: [/library/theirs]
  - user: insider
    reads: [/library/mine, /library/theirs, /library/unlabelled, /library/impostor]
  - user: without-email
    reads: []
  - agent: /agents/junior
    reads: [/library/mine]
