MATCH (record:LABEL {tenant: $tenant})
WHERE record.FIELD > $after
WITH record
LIMIT toInteger($limit)
DETACH DELETE record
RETURN count(*) AS deletedCount
