UNWIND $keys AS key
CALL (key) {
  MATCH (node:Node {nameAlias: key}) RETURN node
  UNION
  MATCH (node:Node {idAlias: key}) RETURN node
}
RETURN key, node.record AS record
