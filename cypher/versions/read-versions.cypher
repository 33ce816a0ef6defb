UNWIND $keys AS key
MATCH (version:Version {key: key})
RETURN key, version.record AS record, version.body AS body
