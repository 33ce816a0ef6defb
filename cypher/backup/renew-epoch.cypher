// A new epoch makes every server discard its caches for the tenant.
MATCH (revision:Revision {tenant: $tenant})
SET revision.epoch = $epoch
