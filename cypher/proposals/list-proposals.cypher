MATCH (proposal:Proposal)
WHERE proposal.tenant = $tenant AND proposal.id < $before
RETURN proposal.record AS record
ORDER BY proposal.tenant DESC, proposal.id DESC
LIMIT toInteger($limit)
