MATCH (:Node {key: $packageKey})-[:INSTALLED]->(node)
RETURN node.record AS record
