UNWIND $keys AS key
MATCH (run:Run {key: key})
SET run.suspendedAt = $suspendedAt
