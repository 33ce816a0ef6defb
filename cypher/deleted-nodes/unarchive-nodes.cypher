UNWIND $keys AS key
MATCH (archived:Archived {key: key})
DELETE archived
