MATCH (entry:RunEntry)
WHERE $from < entry.key < $to
RETURN entry.record AS record
ORDER BY entry.key
LIMIT $limit
