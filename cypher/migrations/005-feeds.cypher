CREATE CONSTRAINT feed_hash IF NOT EXISTS FOR (n:Feed) REQUIRE n.hash IS UNIQUE;
CREATE INDEX feed_id IF NOT EXISTS FOR (n:Feed) ON (n.tenant, n.id);
