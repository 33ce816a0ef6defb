MERGE (lease:Lease {name: $name})
// Acquires the write lock before reading lease.until, so only one server gets the lease.
SET lease.lock = true
REMOVE lease.lock
WITH lease
WHERE coalesce(lease.until, 0) <= timestamp()
SET lease.until = timestamp() + $periodMs
RETURN lease.name AS name
