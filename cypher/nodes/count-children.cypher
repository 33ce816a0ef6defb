// The child has no label, so that the count reads the stored degree and expands no relationship.
UNWIND $keys AS key
MATCH (node:Node {key: key})
WHERE node.record IS NOT NULL
RETURN node.record AS record, COUNT { (node)-[:CONTAINS]->() } AS childCount
