MATCH (run:Run)
WHERE run.key STARTS WITH $prefix AND run.outcome IS NULL AND run.expiresAt > $now
RETURN run.record AS record, run.suspendedAt AS suspendedAt
