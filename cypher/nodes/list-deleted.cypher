MATCH (archived:Archived)
WHERE archived.key STARTS WITH $prefix
RETURN archived.record AS record
