import { readdirSync, readFileSync } from 'node:fs';

const CYPHER_DIRECTORY = new URL('../../cypher/', import.meta.url);

/** Matches the operators that read every node of a label, a whole index, or the whole store. */
const SCAN_OPERATOR = /Scan$/;

/** Sample values for the placeholders in the backup statements, by file name. */
const TEMPLATE_VALUES = [
  [/by-field/, { LABEL: 'Event', FIELD: 'number' }],
  [/by-key/, { LABEL: 'Version' }],
];

function listOperators(plan) {
  return [plan.operatorType.split('@')[0], ...plan.children.flatMap(listOperators)];
}

/** Returns the scan operators in Neo4j's plan for `statement`. */
export async function findScanOperators(driver, statement) {
  const { summary } = await driver.executeQuery(`EXPLAIN ${statement}`);
  return listOperators(summary.plan).filter((operator) => SCAN_OPERATOR.test(operator));
}

/**
 * Plans each statement in cypher/ that reads or writes data. Returns the `count` of statements, and
 * in `scans` the scan operators by file.
 */
export async function planEveryStatement(driver) {
  const scans = {};
  let count = 0;
  for (const file of readdirSync(CYPHER_DIRECTORY, { recursive: true })) {
    if (!file.endsWith('.cypher') || file.startsWith('migrations')) continue;
    const [, values] = TEMPLATE_VALUES.find(([pattern]) => pattern.test(file)) ?? [];
    const template = readFileSync(new URL(file, CYPHER_DIRECTORY), 'utf8');
    if (/^CREATE (CONSTRAINT|FULLTEXT INDEX)/m.test(template)) continue;
    const statement = template.replaceAll(/\b(LABEL|FIELD)\b/g, (name) => values?.[name] ?? name);
    const operators = await findScanOperators(driver, statement);
    if (operators.length > 0) scans[file] = operators;
    count++;
  }
  return { count, scans };
}
