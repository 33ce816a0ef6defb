node_type: raisin:Bundle
properties:
  name: engineering
  description: What every engineering agent knows.
  instruction: Link to the code for each claim that you make about it.
  skills: [code-review, incident-report, release-notes]
