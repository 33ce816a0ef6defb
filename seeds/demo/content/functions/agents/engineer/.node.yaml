node_type: raisin:AIAgent
properties:
  title: Engineering assistant
  description: Reviews code, and writes up releases and incidents.
  system_prompt: You help the team that builds the shop's software.
  global_skills: false
  skills:
    - "@engineering"
