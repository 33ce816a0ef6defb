MATCH (tenant:Tenant {name: $tenant})
SET tenant.maxActiveSkills = $maxActiveSkills
