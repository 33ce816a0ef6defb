// A referenced node remains as a Placeholder, which the next node at its address replaces.
UNWIND $rows AS key
MATCH (node:Node {key: key})
CALL (node) {
  MATCH (node)-[current:CURRENT]->()
  DELETE current
}
CALL (node) {
  MATCH (node)<-[edge:CONTAINS|REFERENCES]-(referrer)
  WHERE type(edge) = 'CONTAINS' OR referrer:Placeholder
  DELETE edge
}
WITH node, key, [label IN labels(node) WHERE label <> 'Node'] AS typeLabels
REMOVE node:$(typeLabels)
SET node = {key: key}, node:Placeholder
WITH collect(node) AS nodes
UNWIND nodes AS node
WITH node
WHERE NOT EXISTS { (node)--() }
DELETE node
