// Also points a moved or restored node at the version that it already has.
UNWIND $rows AS row
MATCH (node:Node {key: row.node})
CALL (node) {
  MATCH (node)-[current:CURRENT]->()
  DELETE current
}
MERGE (version:Version {key: row.key})
ON CREATE SET version += row.properties
CREATE (node)-[:CURRENT]->(version)
WITH version, row
UNWIND row.files AS file
MATCH (blob:Blob {key: file.blob})
CREATE (version)-[:HAS_FILE {path: file.path}]->(blob)
RETURN count(*) AS fileCount
