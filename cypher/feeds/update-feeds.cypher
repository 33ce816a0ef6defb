UNWIND $rows AS row
MATCH (feed:Feed {tenant: $tenant, id: row.id})
SET feed.record = row.record
