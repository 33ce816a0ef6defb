// Needs no tenant lock and no new revision: every server computes the same vector for a key.
UNWIND $rows AS row
MERGE (embedding:Embedding {key: $prefix + row.textDigest})
ON CREATE SET embedding.vector = row.vector
