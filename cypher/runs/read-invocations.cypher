MATCH (run:Run {key: $key})
RETURN run.invocations AS invocations
