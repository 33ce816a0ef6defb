MATCH (event:Event {tenant: $tenant, id: $id})
RETURN event.number AS number, event.record AS record
