MATCH (feed:Feed {tenant: $tenant, id: $id})
RETURN feed.record AS record
