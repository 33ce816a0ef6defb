MATCH (event:Event)
USING INDEX event:Event(tenant, actor, number)
WHERE event.tenant = $tenant AND event.actor = $actor AND event.number < $before
  AND ($action IS NULL OR event.action + '.' STARTS WITH $action + '.')
RETURN event.number AS number, event.record AS record
ORDER BY event.tenant DESC, event.actor DESC, event.number DESC
LIMIT toInteger($limit)
