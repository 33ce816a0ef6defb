// Setting and removing a property takes the node's lock and writes no log.
MATCH (revision:Revision {tenant: $tenant})
SET revision.lock = true
REMOVE revision.lock
WITH revision
RETURN revision.epoch AS epoch, revision.number AS number, COLLECT {
  MATCH (change:Change {tenant: $tenant})
  WHERE change.number > $since
  RETURN change.topics
} AS changes
