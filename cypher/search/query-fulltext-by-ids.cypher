// The procedure's limit option would apply before the $ids filter. The procedure yields hits
// lazily in descending score order, so LIMIT ends the scan early.
CALL db.index.fulltext.queryNodes($index, $query) YIELD node, score
WHERE node.id IN $ids
WITH node, score
LIMIT toInteger($limit)
RETURN collect(node.key) AS keys, collect(score) AS scores
