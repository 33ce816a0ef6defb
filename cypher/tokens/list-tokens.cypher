// An id starts with its creation time, so descending order is newest first.
MATCH (token:Token)
WHERE token.tenant = $tenant AND token.id < $before
RETURN token.record AS record
ORDER BY token.tenant DESC, token.id DESC
LIMIT toInteger($limit)
