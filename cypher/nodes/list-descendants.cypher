// Reads one page of the key index, which bounds the result size for a large tenant.
MATCH (node:Node)
WHERE node.key > $after AND node.key < $end AND node.record IS NOT NULL
RETURN node.record AS record
ORDER BY node.key
LIMIT toInteger($limit)
