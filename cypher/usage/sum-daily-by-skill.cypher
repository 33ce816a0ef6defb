MATCH (daily:DailyUsage)
WHERE $from < daily.key < $to AND ($agentIds IS NULL OR daily.agentId IN $agentIds)
RETURN daily.day AS day, sum(daily.loads) AS loads
