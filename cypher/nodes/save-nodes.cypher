UNWIND $rows AS row
MERGE (node:Node {key: row.key})
REMOVE node:Placeholder:Folder
SET node += row.properties, node:$(row.labels)
