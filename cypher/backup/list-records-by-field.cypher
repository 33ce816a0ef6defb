MATCH (record:LABEL {tenant: $tenant})
WHERE record.FIELD > $after
WITH record
ORDER BY record.tenant, record.FIELD
LIMIT toInteger($limit)
RETURN record.FIELD AS cursor, properties(record) AS properties, [] AS edges
