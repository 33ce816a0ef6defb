UNWIND $rows AS row
CREATE (:Archived {key: row.key, record: row.record})
