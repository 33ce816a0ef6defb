MATCH (record:LABEL)
WHERE $after < record.key < $end
WITH record
LIMIT toInteger($limit)
DETACH DELETE record
RETURN count(*) AS deletedCount
