UNWIND $subjects AS subject
MATCH (event:Event {subject: subject})
WHERE event.number < $before
  AND ($actor IS NULL OR event.actor = $actor)
  AND ($action IS NULL OR event.action + '.' STARTS WITH $action + '.')
RETURN event.number AS number, event.record AS record
ORDER BY number DESC
LIMIT toInteger($limit)
