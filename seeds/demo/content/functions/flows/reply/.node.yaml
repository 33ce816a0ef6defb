node_type: raisin:Flow
properties:
  title: Reply to a customer in December
  workflow_data:
    nodes:
      - id: sort-ticket
        node_type: raisin:FlowStep
        properties:
          step_type: ai_agent
          agent_ref: /agents/support
          prompt: "Give this ticket a priority and a team: {{ input.message }}"
      - id: draft-reply
        node_type: raisin:FlowStep
        properties:
          step_type: ai_agent
          agent_ref: /agents/support
          prompt: "Write an answer to this ticket: {{ input.message }}"
          # The agent has this skill in this step alone.
          skills:
            - /library/seasonal/holiday-tone
