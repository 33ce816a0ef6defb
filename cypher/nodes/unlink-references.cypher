// Deletes the references and steps of each node, and every Placeholder that becomes unreferenced.
UNWIND $rows AS key
MATCH (node:Node {key: key})
OPTIONAL MATCH (step:Node)
WHERE step.key STARTS WITH key + '\u001f'
WITH collect(DISTINCT node) AS nodes, collect(step) AS steps
CALL (nodes, steps) {
  UNWIND nodes + steps AS referrer
  MATCH (referrer)-[reference:REFERENCES]->(target)
  DELETE reference
  WITH DISTINCT target
  WHERE target:Placeholder AND NOT EXISTS { ()-[:REFERENCES]->(target) }
  DETACH DELETE target
}
FOREACH (step IN steps | DETACH DELETE step)
