// Pages by distinct key, because several records can have the same key.
MATCH (record:LABEL)
WHERE $after < record.key < $end
WITH DISTINCT record.key AS key
ORDER BY key
LIMIT toInteger($limit)
MATCH (record:LABEL {key: key})
RETURN key AS cursor, properties(record) AS properties,
  [(record)-[edge]->(target) | {type: type(edge), key: target.key, properties: properties(edge)}] AS edges
ORDER BY cursor
