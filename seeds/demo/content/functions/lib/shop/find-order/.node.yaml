node_type: raisin:Function
properties:
  description: Looks up an order, with its items, payment and tracking.
  input_schema:
    type: object
    properties:
      number:
        type: string
        description: The order number.
    required: [number]
