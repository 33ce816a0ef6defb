MERGE (store:Store {name: 'skillgraph'})
ON CREATE SET store.format = 0
SET store.lock = true
REMOVE store.lock
WITH store
RETURN store.format AS format
