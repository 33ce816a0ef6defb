MATCH (store:Store {name: 'skillgraph'})
RETURN store.flagsMigrated IS NOT NULL AS isMigrated
