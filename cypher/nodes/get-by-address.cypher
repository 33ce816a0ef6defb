UNWIND $keys AS key
MATCH (node:Node {key: key})
WHERE node.record IS NOT NULL
RETURN key, node.record AS record
