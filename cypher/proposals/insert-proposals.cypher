UNWIND $rows AS row
CREATE (proposal:Proposal {tenant: $tenant})
SET proposal += row
