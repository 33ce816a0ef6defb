UNWIND $blobs AS row
MERGE (blob:Blob {key: row.key})
ON CREATE SET blob.data = row.data
