// Deletes one bounded batch. The keys of runs, entries, snapshots and uploads sort by the start
// time of their run.
CALL () {
  MATCH (run:Run) WHERE $from < run.key < $to
  RETURN run AS expired LIMIT 2000
  UNION ALL
  MATCH (entry:RunEntry) WHERE $from < entry.key < $to
  RETURN entry AS expired LIMIT 5000
  UNION ALL
  MATCH (snapshot:Listing) WHERE $from < snapshot.key < $snapshotsTo
  RETURN snapshot AS expired LIMIT 200
  UNION ALL
  MATCH (upload:RunUpload) WHERE $from < upload.key < $to
  RETURN upload AS expired LIMIT 20
  UNION ALL
  MATCH (daily:DailyUsage {tenant: $tenant}) WHERE daily.day < $usageTo
  RETURN daily AS expired LIMIT 2000
}
WITH collect(expired) AS expiredNodes
CALL (expiredNodes) {
  UNWIND expiredNodes AS expired
  OPTIONAL MATCH (expired)-[:HOLDS|USED]->(version)
  DETACH DELETE expired
  WITH DISTINCT version
  // onlyForRuns marks the version of an attached skill, or of a removed skill that a run used.
  WHERE version IS NOT NULL AND version.onlyForRuns AND NOT EXISTS { ()-[:HOLDS|USED]->(version) }
  OPTIONAL MATCH (version)-[:HAS_FILE]->(blob)
  DETACH DELETE version
  WITH DISTINCT blob
  WHERE blob IS NOT NULL AND NOT EXISTS { (blob)--() }
  DELETE blob
}
RETURN size(expiredNodes) AS deletedCount
