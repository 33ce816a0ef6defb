// The reverse of traverse-references: the agents, bundles and flows from which $keys are reachable.
UNWIND $keys AS key
MATCH (:Node {key: key})<-[:REFERENCES|CONTAINS*1..]-(node)
WITH DISTINCT node
WHERE any(label IN labels(node) WHERE label IN ['Agent', 'Bundle', 'Flow'])
RETURN node.record AS record
