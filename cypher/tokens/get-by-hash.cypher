MATCH (token:Token {key: $key})
RETURN token.record AS record
