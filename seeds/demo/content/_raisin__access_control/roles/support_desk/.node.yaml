node_type: raisin:Role
properties:
  role_id: support_desk
  description: Reads everything but the finance folder.
  permissions:
    - workspace: functions
      path: /**
      operations: [read]
      condition: "!node.path.startsWith('/library/finance')"
