// Blobs are linked in the transaction that stores them, so a purge never finds them unreferenced.
CREATE (upload:RunUpload {key: $key, record: $record})
WITH upload
CALL () {
  UNWIND $blobs AS row
  MERGE (blob:Blob {key: row.key})
  ON CREATE SET blob.data = row.data
}
UNWIND $versions AS row
CREATE (upload)-[:HOLDS]->(version:Version {key: row.key, onlyForRuns: true})
SET version.record = row.record, version.body = row.body
WITH version, row
UNWIND row.files AS file
MATCH (blob:Blob {key: file.blob})
CREATE (version)-[:HAS_FILE {path: file.path}]->(blob)
