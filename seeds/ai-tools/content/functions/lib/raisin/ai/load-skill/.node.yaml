node_type: raisin:Function
properties:
  name: load-skill
  description: Load the full instructions of a skill from your skill index. Call
    it before doing work that the skill covers.
  input_schema:
    type: object
    properties:
      name:
        type: string
        description: The name of the skill, as the index lists it.
      offset:
        type: integer
        minimum: 0
        description: The character to go on from, when an earlier answer was truncated.
    required:
      - name
