UNWIND $keys AS key
MATCH (snapshot:Listing {key: key})
RETURN key, snapshot.record AS record
