UNWIND $ids AS id
MATCH (proposal:Proposal {tenant: $tenant, id: id})
RETURN id, proposal.content AS content
