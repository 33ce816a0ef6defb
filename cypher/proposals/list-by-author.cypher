MATCH (proposal:Proposal)
USING INDEX proposal:Proposal(tenant, author, status, id)
WHERE proposal.tenant = $tenant AND proposal.author = $author
  AND proposal.status IN $statuses AND proposal.id < $before
WITH proposal
ORDER BY proposal.id DESC
LIMIT toInteger($limit)
RETURN proposal.record AS record
