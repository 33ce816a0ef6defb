MATCH (store:Store {name: 'skillgraph'})
SET store.flagsMigrated = true
