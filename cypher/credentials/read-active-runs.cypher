UNWIND $keys AS key
MATCH (run:Run {key: key})
RETURN key, run.record AS record, run.outcome IS NOT NULL AS isFinished,
  run.suspendedAt IS NOT NULL AS isSuspended,
  run.pulled AS promptSkills, run.loaded AS loadedSkills, run.uploads AS uploadKeys
