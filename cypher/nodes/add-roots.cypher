MATCH (tenant:Tenant {name: $tenant})
UNWIND $rows AS key
MATCH (workspace:Node {key: key})
CREATE (tenant)-[:CONTAINS]->(workspace)
