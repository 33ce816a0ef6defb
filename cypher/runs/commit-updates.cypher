// Writes the run updates of many requests in one transaction. The lists are members of one map,
// because Neo4j plans again for each new combination of sizes of its list parameters. Setting and
// removing the property "lock" acquires the write lock before a node is read.
CALL () {
  UNWIND $rows.newRuns AS row
  CREATE (run:Run)
  SET run = row
}
CALL () {
  UNWIND $rows.stateChanges AS row
  MATCH (run:Run {key: row.key})
  CALL (run, row) {
    SET run.lock = true
    REMOVE run.lock
    SET run.loaded = run.loaded + [skill IN row.loaded WHERE NOT skill IN run.loaded],
      run.uploads = run.uploads + row.uploads,
      run.pulled = coalesce(row.pulled, run.pulled),
      run.invocations = coalesce(row.invocations, run.invocations),
      run.message = coalesce(run.message, row.message)
  }
}
CALL () {
  UNWIND $rows.entries AS row
  CREATE (:RunEntry {key: row.key, record: row.record})
}
CALL () {
  UNWIND $rows.snapshots AS row
  MERGE (snapshot:Listing {key: row.key})
  WITH snapshot, row
  WHERE snapshot.record IS NULL
  SET snapshot.record = row.record
  WITH snapshot, row
  UNWIND row.versionKeys AS key
  MATCH (version:Version {key: key})
  CREATE (snapshot)-[:USED]->(version)
}
CALL () {
  UNWIND $rows.usedVersions AS row
  MATCH (run:Run {key: row.runKey})
  MATCH (version:Version {key: row.versionKey})
  CREATE (run)-[:USED]->(version)
}
CALL () {
  UNWIND $rows.usage AS row
  MERGE (total:Usage {key: row.key})
  ON CREATE SET total += row {.agent, .skillId, .agentId, .at, loads: 0}
  SET total.lock = true
  REMOVE total.lock
  SET total.loads = total.loads + row.loads,
    total.at = CASE WHEN row.at > total.at THEN row.at ELSE total.at END
  // The lock on total also serializes the update of daily.
  MERGE (daily:DailyUsage {key: row.dailyKey})
  ON CREATE SET daily += row {.tenant, .day, .skillId, .agentId, loads: 0}
  SET daily.loads = daily.loads + row.loads
}
