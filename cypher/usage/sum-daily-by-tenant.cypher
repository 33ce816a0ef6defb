MATCH (daily:DailyUsage {tenant: $tenant})
WHERE daily.day >= $since
  AND ($agentIds IS NULL OR daily.agentId IN $agentIds)
  AND ($skillIds IS NULL OR daily.skillId IN $skillIds)
RETURN daily.day AS day, sum(daily.loads) AS loads
