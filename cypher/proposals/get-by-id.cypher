MATCH (proposal:Proposal {tenant: $tenant, id: $id})
RETURN proposal.record AS record
