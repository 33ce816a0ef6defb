UNWIND $rows AS row
MATCH (referrer:Node {key: row.referrer})
MERGE (target:Node {key: row.target})
ON CREATE SET target:Placeholder
CREATE (referrer)-[:REFERENCES {property: row.property, position: toInteger(row.position)}]->(target)
