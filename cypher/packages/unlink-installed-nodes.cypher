UNWIND $keys AS key
MATCH (:Node {key: key})<-[relationship:INSTALLED]-()
DELETE relationship
