UNWIND $rows AS row
MATCH (token:Token {tenant: $tenant, id: row.id})
SET token.record = row.record
