MATCH (proposal:Proposal)
USING INDEX proposal:Proposal(tenant, author, status, id)
WHERE proposal.tenant = $tenant AND proposal.author = $author
  AND proposal.status IS NOT NULL AND proposal.id IS NOT NULL
RETURN proposal.pattern AS pattern, proposal.status AS status
