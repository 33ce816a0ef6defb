UNWIND $keys AS key
MATCH (run:Run {key: key})
RETURN run.record AS record, run.message AS message, run.outcome AS outcome,
  run.ending AS completion, run.pulled + run.loaded AS activeSkills
