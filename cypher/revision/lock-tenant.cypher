MATCH (tenant:Tenant {name: $tenant})
SET tenant.lock = true
REMOVE tenant.lock
WITH tenant
MATCH (revision:Revision {tenant: $tenant})
RETURN revision.epoch AS epoch, revision.number AS number
