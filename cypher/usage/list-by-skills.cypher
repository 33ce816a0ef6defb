UNWIND $prefixes AS prefix
MATCH (usage:Usage)
WHERE usage.key STARTS WITH prefix
RETURN usage.skillId AS skillId, usage.agentId AS agentId, usage.loads AS loads, usage.at AS at
