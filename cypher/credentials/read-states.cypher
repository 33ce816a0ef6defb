// For each credential that exists, the stored values that decide whether it is accepted.
UNWIND $credentials AS credential
OPTIONAL MATCH (token:Token {key: credential.tokenKey})
OPTIONAL MATCH (run:Run {key: credential.runKey})
OPTIONAL MATCH (feed:Feed {hash: credential.feedHash})
WITH credential, run, coalesce(token, run, feed) AS stored
WHERE stored IS NOT NULL
MATCH (revision:Revision {tenant: coalesce(credential.tenant, stored.tenant)})
RETURN credential.id AS id, stored.record AS record, run.outcome AS outcome,
  run.suspendedAt AS suspendedAt, revision.epoch AS epoch, revision.number AS revisionNumber
