MATCH (feed:Feed {tenant: $tenant})
WHERE feed.id IS NOT NULL
RETURN feed.record AS record
