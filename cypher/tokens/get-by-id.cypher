MATCH (token:Token {tenant: $tenant, id: $id})
RETURN token.record AS record
