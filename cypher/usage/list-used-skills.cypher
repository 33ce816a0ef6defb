MATCH (usage:Usage)
WHERE usage.key STARTS WITH $prefix AND ($agentIds IS NULL OR usage.agentId IN $agentIds)
RETURN collect(DISTINCT usage.skillId) AS skillIds
