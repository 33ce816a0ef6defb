node_type: raisin:AIAgent
properties:
  title: Support desk
  description: Answers the shop's customers.
  system_prompt: You work at the support desk of an online shop.
  rules:
    - Answer in the language that the customer wrote in.
    - Never ask for a password or a card number.
  roles: [support_desk]
  manage_skills: true
  tools:
    - /lib/shop/find-order
  skills:
    - /skills/refund-reply
    - /skills/shipping-delay
    # A folder grants every skill beneath it.
    - /library/support
    # Listed, but the role support_desk cannot read it, so it is not granted.
    - /library/finance/payroll-export
