MATCH (upload:RunUpload {key: $key})
RETURN upload.record AS record
