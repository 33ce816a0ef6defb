// A reference by name or id points to an alias, and the alias points to every node that has it.
UNWIND $rows AS key
MATCH (alias:Node {key: key})
CALL (alias) {
  MATCH (alias)-[edge:REFERENCES]->()
  DELETE edge
}
CALL (key) {
  MATCH (node:Node {nameAlias: key}) RETURN node
  UNION
  MATCH (node:Node {idAlias: key}) RETURN node
}
CREATE (alias)-[:REFERENCES {property: 'alias'}]->(node)
