/** Edits a tenant's stored JSON records, to reproduce what an earlier release wrote. */
export async function editStoredRecords({ database }, tenant, label, editRecord) {
  const runCypher = (text, parameters) => database.runStatement({ name: 'test', text }, parameters);
  const rows = await runCypher(
    `MATCH (n:${label}) WHERE n.key STARTS WITH $prefix AND n.record IS NOT NULL
     RETURN n.key AS key, n.record AS record`,
    { prefix: `${tenant}|` },
  );
  for (const row of rows) {
    const record = JSON.parse(row.record);
    editRecord(record);
    row.record = JSON.stringify(record);
  }
  await runCypher(
    `UNWIND $rows AS row MATCH (n:${label} {key: row.key}) SET n.record = row.record`,
    { rows },
  );
}
