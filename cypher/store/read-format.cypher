MATCH (store:Store {name: 'skillgraph'})
RETURN store.format AS format
