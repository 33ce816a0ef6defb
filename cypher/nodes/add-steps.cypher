UNWIND $rows AS row
CREATE (step:Node:Step {key: row.key})
WITH collect([step, row]) AS pairs
UNWIND pairs AS pair
WITH pair[0] AS step, pair[1] AS row
MATCH (parent:Node {key: row.parent})
CREATE (parent)-[:CONTAINS {position: toInteger(row.position)}]->(step)
