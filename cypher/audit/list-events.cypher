MATCH (event:Event)
WHERE event.tenant = $tenant AND event.number < $before
  AND ($action IS NULL OR event.action + '.' STARTS WITH $action + '.')
RETURN event.number AS number, event.record AS record
ORDER BY event.tenant DESC, event.number DESC
LIMIT toInteger($limit)
