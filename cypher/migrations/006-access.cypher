CREATE INDEX token_holder IF NOT EXISTS FOR (n:Token) ON (n.tenant, n.holderId);
CREATE INDEX event_id IF NOT EXISTS FOR (n:Event) ON (n.tenant, n.id);
CREATE INDEX event_actor IF NOT EXISTS FOR (n:Event) ON (n.tenant, n.actor, n.number);
CALL db.awaitIndexes(100);
