MERGE (tenant:Tenant {name: $tenant})
ON CREATE SET tenant.events = 0, tenant.createdAt = $now
MERGE (revision:Revision {tenant: $tenant})
ON CREATE SET revision.epoch = $epoch, revision.number = 0
RETURN revision.epoch = $epoch AS created
