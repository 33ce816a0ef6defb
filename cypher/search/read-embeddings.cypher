UNWIND $textDigests AS textDigest
MATCH (embedding:Embedding {key: $prefix + textDigest})
RETURN textDigest, embedding.vector AS vector
