// Serializes a database's indexes, nodes and relationships as JSON lines. It does not depend on
// Skillgraph's model, so a dump contains exactly what the code of its version stored.
import { isUtf8 } from 'node:buffer';
import neo4j from 'neo4j-driver';

const SCHEMA_QUERIES = [
  'SHOW CONSTRAINTS YIELD name, createStatement RETURN createStatement ORDER BY name',
  `SHOW INDEXES YIELD name, createStatement, type, owningConstraint
   WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN createStatement ORDER BY name`,
];
const NODES_QUERY =
  'MATCH (node) RETURN node ORDER BY labels(node), node.key, node.number, node.id';

/**
 * Returns the lines of a dump. A relationship identifies its nodes by their indexes in the dump.
 */
export async function dumpDatabase(driver) {
  const queryColumn = async (text) =>
    (await driver.executeQuery(text)).records.map((row) => row.get(0));
  const schema = (await Promise.all(SCHEMA_QUERIES.map(queryColumn))).flat();
  const nodes = await queryColumn(NODES_QUERY);
  const indexesByElementId = new Map(nodes.map(({ elementId }, index) => [elementId, index]));
  const edges = await queryColumn('MATCH ()-[edge]->() RETURN edge');
  return [
    ...schema.map((statement) => ({ schema: statement })),
    ...nodes.map(({ labels, properties }) => ({
      labels,
      properties: mapValues(properties, encodeValue),
    })),
    ...edges.map((edge) => ({
      from: indexesByElementId.get(edge.startNodeElementId),
      type: edge.type,
      to: indexesByElementId.get(edge.endNodeElementId),
      properties: mapValues(edge.properties, encodeValue),
    })),
  ];
}

/** Writes the lines of a dump into an empty database. */
export async function loadDump(driver, lines) {
  const filterLines = (key) => lines.filter((line) => key in line);
  const decodeLine = (line) => ({ ...line, properties: mapValues(line.properties, decodeValue) });
  const session = driver.session();
  await session.executeWrite(async (transaction) => {
    for (const { schema } of filterLines('schema')) await transaction.run(schema);
  });
  await session.close();
  await driver.executeQuery('CALL db.awaitIndexes(100)');
  await driver.executeQuery(
    `UNWIND $nodes AS row
     CREATE (node:$(row.labels)) SET node = row.properties
     WITH collect(node) AS nodes
     UNWIND $edges AS row
     WITH nodes[toInteger(row.from)] AS from, nodes[toInteger(row.to)] AS to, row
     CREATE (from)-[edge:$(row.type)]->(to) SET edge = row.properties`,
    { nodes: filterLines('labels').map(decodeLine), edges: filterLines('type').map(decodeLine) },
  );
}

/** JSON has no byte arrays, and does not distinguish integers from floats. */
function encodeValue(value) {
  if (Array.isArray(value)) return value.map(encodeValue);
  if (neo4j.isInt(value)) return { integer: value.toString() };
  if (!(value instanceof Int8Array)) return value;
  const bytes = Buffer.from(value);
  return isUtf8(bytes) ? { utf8: bytes.toString() } : { base64: bytes.toString('base64') };
}

function decodeValue(value) {
  if (Array.isArray(value)) return value.map(decodeValue);
  if (typeof value !== 'object') return value;
  const [[kind, text]] = Object.entries(value);
  return kind === 'integer' ? neo4j.int(text) : Int8Array.from(Buffer.from(text, kind));
}

function mapValues(object, transform) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, transform(value)]));
}
