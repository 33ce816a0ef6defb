MATCH (tenant:Tenant)
WHERE tenant.name IS NOT NULL
RETURN tenant.name AS name, tenant.createdAt AS createdAt, tenant.maxActiveSkills AS maxActiveSkills
ORDER BY name
