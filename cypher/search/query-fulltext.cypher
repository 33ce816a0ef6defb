// The hits are not authorized: the caller must discard those outside its search scope.
CALL db.index.fulltext.queryNodes($index, $query, {limit: toInteger($limit)}) YIELD node, score
RETURN collect(node.key) AS keys, collect(score) AS scores
