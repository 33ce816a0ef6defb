// Merges the newest runs of several index ranges. Each range is read in descending order, and at
// most $limit runs are taken from it.
CALL () {
  UNWIND $tenantRanges AS range
  CALL (range) {
    MATCH (run:Run)
    WHERE range.from < run.key < range.to
      AND ($status IS NULL OR $status =
        coalesce(run.outcome, CASE WHEN run.expiresAt > $now THEN 'RUNNING' ELSE 'EXPIRED' END))
    RETURN run ORDER BY run.key DESC LIMIT $limit
  }
  RETURN run
  UNION
  UNWIND $agentRanges AS range
  CALL (range) {
    MATCH (run:Run)
    USING INDEX run:Run(byAgent)
    WHERE range.from < run.byAgent < range.to
      AND ($userPrefix IS NULL OR run.byUser STARTS WITH $userPrefix)
      AND ($status IS NULL OR $status =
        coalesce(run.outcome, CASE WHEN run.expiresAt > $now THEN 'RUNNING' ELSE 'EXPIRED' END))
    RETURN run ORDER BY run.byAgent DESC LIMIT $limit
  }
  RETURN run
  UNION
  UNWIND $userRanges AS range
  CALL (range) {
    MATCH (run:Run)
    USING INDEX run:Run(byUser)
    WHERE range.from < run.byUser < range.to
      AND ($userPrefix IS NULL OR run.byUser STARTS WITH $userPrefix)
      AND ($agentPrefix IS NULL OR run.byAgent STARTS WITH $agentPrefix)
      AND ($status IS NULL OR $status =
        coalesce(run.outcome, CASE WHEN run.expiresAt > $now THEN 'RUNNING' ELSE 'EXPIRED' END))
    RETURN run ORDER BY run.byUser DESC LIMIT $limit
  }
  RETURN run
}
WITH run ORDER BY run.key DESC LIMIT $limit
RETURN run.record AS record, run.message AS message, run.outcome AS outcome,
  run.ending AS completion, run.pulled + run.loaded AS activeSkills
