CREATE CONSTRAINT proposal_id IF NOT EXISTS FOR (n:Proposal) REQUIRE (n.tenant, n.id) IS UNIQUE;
CREATE INDEX proposal_status IF NOT EXISTS FOR (n:Proposal) ON (n.tenant, n.status, n.id);
CREATE INDEX proposal_author IF NOT EXISTS FOR (n:Proposal) ON (n.tenant, n.author, n.status, n.id);
CALL db.awaitIndexes(100);
