MATCH (run:Run {key: $key})
// Acquires the write lock before reading run.outcome, so only the first outcome is stored.
SET run.lock = true
REMOVE run.lock
WITH run
WHERE run.outcome IS NULL
SET run.outcome = $outcome, run.ending = $completion
RETURN run.record AS record, run.message AS message, run.outcome AS outcome,
  run.ending AS completion, run.pulled + run.loaded AS activeSkills
