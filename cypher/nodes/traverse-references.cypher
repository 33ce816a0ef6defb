// Returns every node that is reachable from $keys through bundles, folders and steps. DISTINCT
// directly after the pattern selects a breadth-first search, which visits a cycle once.
UNWIND $keys AS key
MATCH (:Node {key: key})-[:REFERENCES|CONTAINS*0..]->(node)
WITH DISTINCT node
WHERE node.record IS NOT NULL
RETURN node.record AS record
