MATCH (tenant:Tenant {name: $tenant})
RETURN properties(tenant) AS properties
