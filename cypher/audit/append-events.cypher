MATCH (tenant:Tenant {name: $tenant})
WITH tenant, tenant.events AS previousCount
SET tenant.events = previousCount + size($rows)
WITH previousCount
UNWIND range(0, size($rows) - 1) AS index
CREATE (event:Event {tenant: $tenant, number: previousCount + index + 1})
SET event += $rows[index]
