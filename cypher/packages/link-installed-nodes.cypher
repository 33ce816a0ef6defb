// The existence check starts at the node, because a package can have thousands of relationships.
MATCH (package:Node {key: $packageKey})
UNWIND $keys AS key
MATCH (node:Node {key: key})
WHERE NOT EXISTS { (node)<-[:INSTALLED]-() }
CREATE (package)-[:INSTALLED]->(node)
