UNWIND $keys AS key
MATCH (:Node {key: key})-[:CONTAINS]->(node)
WHERE 'Skill' IN labels(node)
RETURN node.record AS record
