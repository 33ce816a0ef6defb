CREATE (:Feed {hash: $hash, tenant: $tenant, id: $id, record: $record})
