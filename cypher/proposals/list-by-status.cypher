MATCH (proposal:Proposal)
USING INDEX proposal:Proposal(tenant, status, id)
WHERE proposal.tenant = $tenant AND proposal.status = $status AND proposal.id < $before
RETURN proposal.record AS record
ORDER BY proposal.tenant DESC, proposal.status DESC, proposal.id DESC
LIMIT toInteger($limit)
