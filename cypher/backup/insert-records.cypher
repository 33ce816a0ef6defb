// Every relationship of a record ends at a Version or a Blob.
UNWIND $rows AS row
CREATE (record:$($label))
SET record = row.properties
WITH record, row
UNWIND row.edges AS edge
CALL (edge) {
  MATCH (target:Version {key: edge.key}) RETURN target
  UNION ALL
  MATCH (target:Blob {key: edge.key}) RETURN target
}
CREATE (record)-[relationship:$(edge.type)]->(target)
SET relationship = edge.properties
