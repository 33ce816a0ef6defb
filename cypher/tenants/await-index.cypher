CALL db.awaitIndex($index, 25)
