CREATE (:Token {key: $key, tenant: $tenant, id: $id, holderId: $ownerId, record: $record})
