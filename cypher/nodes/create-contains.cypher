UNWIND $rows AS row
MATCH (parent:Node {key: row.parent})
MATCH (child:Node {key: row.child})
CREATE (parent)-[:CONTAINS]->(child)
