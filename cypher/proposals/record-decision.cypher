MATCH (proposal:Proposal {tenant: $tenant, id: $id})
SET proposal.status = $status, proposal.record = $record
