MATCH (feed:Feed {hash: $hash})
RETURN feed.tenant AS tenant, feed.record AS record
