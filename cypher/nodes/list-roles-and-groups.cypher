UNWIND $prefixes AS prefix
MATCH (node:Node)
WHERE node.nameAlias STARTS WITH prefix
RETURN node.record AS record
