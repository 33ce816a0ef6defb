MATCH (revision:Revision {tenant: $tenant})
RETURN revision.epoch AS epoch, revision.number AS number
