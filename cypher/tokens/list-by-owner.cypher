MATCH (token:Token {tenant: $tenant, holderId: $ownerId})
USING INDEX token:Token(tenant, holderId)
WHERE token.id < $before
RETURN token.record AS record
ORDER BY token.id DESC
LIMIT toInteger($limit)
