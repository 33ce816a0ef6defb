// The last statement of a write, so that the Revision is locked only while the commit is applied.
OPTIONAL MATCH (expired:Change {tenant: $tenant, number: $number - $retainedCount})
DELETE expired
CREATE (:Change {tenant: $tenant, number: $number, topics: $invalidatedKeys})
WITH 1 AS recorded
MATCH (revision:Revision {tenant: $tenant})
SET revision.number = $number
