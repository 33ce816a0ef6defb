# A hidden field is hidden in search, snippets, raw files, history and diffs. Permissions add up.
skills:
  /open/greet:
  /closed/pricing:
  /closed/retired: { enabled: false }
agents:
  /agents/quoter: { roles: [no-notes], skills: [/open/greet, /closed/pricing] }
  /agents/enabled-hidden: { roles: [no-enabled], skills: [/closed] }
roles:
  catalogue:
    permissions: [{ path: "/*/p*", operations: [read], fields: [name, description] }]
  open:
    permissions: [{ path: /open/**, operations: [read] }]
  no-notes:
    permissions:
      - { path: /open/**, operations: [read] }
      - { path: /closed/pricing, operations: [read], except_fields: [note, files] }
  no-body:
    permissions: [{ path: /closed/pricing, operations: [read], except_fields: [body, note] }]
  no-enabled:
    permissions: [{ path: /**, operations: [read], except_fields: [enabled] }]
users:
  browser: { roles: [catalogue, open] }
  skimmer: { roles: [no-body] }
  both: { roles: [no-body, no-notes] }
callers:
  - user: browser
    reads: [/open/greet, /closed/pricing]
    hidden: { /closed/pricing: [body, note, files] }
  - user: skimmer
    reads: [/closed/pricing]
    hidden: { /closed/pricing: [body, note] }
  - user: both
    reads: [/open/greet, /closed/pricing]
    hidden: { /closed/pricing: [note] }
  - agent: /agents/quoter
    reads: [/open/greet, /closed/pricing]
    hidden: { /closed/pricing: [note, files] }
  - agent: /agents/enabled-hidden
    reads: [/closed/pricing]
