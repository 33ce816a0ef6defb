UNWIND $keys AS key
MATCH (blob:Blob {key: key})
RETURN key, blob.data AS data
