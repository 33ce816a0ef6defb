MATCH (tenant:Tenant {name: $tenant})
RETURN tenant.name AS name, tenant.createdAt AS createdAt, tenant.maxActiveSkills AS maxActiveSkills
