MATCH (store:Store {name: 'skillgraph'})
SET store.format = toInteger($format)
