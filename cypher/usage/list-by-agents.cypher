UNWIND $keys AS key
MATCH (usage:Usage {agent: key})
RETURN usage.skillId AS skillId, usage.agentId AS agentId, usage.loads AS loads, usage.at AS at
