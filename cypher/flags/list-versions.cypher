MATCH (stored:Version)
WHERE $after < stored.key < $end AND stored.record IS NOT NULL
RETURN stored.key AS key, stored.record AS record
ORDER BY stored.key
LIMIT toInteger($limit)
