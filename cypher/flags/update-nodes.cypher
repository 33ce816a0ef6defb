// A record that another server changed after it was read is not overwritten.
UNWIND $rows AS row
MATCH (stored:Node {key: row.key})
SET stored.lock = true
REMOVE stored.lock
WITH stored, row
WHERE stored.record = row.previousRecord
SET stored.record = row.record
