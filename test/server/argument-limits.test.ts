import { getNullableType, isEnumType, isInputObjectType, isListType, isObjectType } from 'graphql';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { schema } from '../../src/server/graphql/schema.ts';
import { TEXT_LIMITS } from '../../src/server/limits/argument-metering.ts';
import { connectMcp } from '../delivery/support.ts';
import { createRunClient } from '../runs/support.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
let admin;
let agent;

beforeAll(async () => {
  admin = await server.createTenant();
  await admin.createSkill('/library/refunds');
  agent = await admin.createAgent('/agents/a', { skills: ['/library'], manage_skills: true });
});

const repeatAlias = (count, field) =>
  Array.from({ length: count }, (_, index) => `a${index}: ${field}`).join(' ');

/** Each value of `type` that is above one limit: `{ coordinate, path, value, limit }`. */
function* generateOversizedValues(declaredType, coordinate, path) {
  const type = getNullableType(declaredType);
  if (isListType(type)) {
    yield { coordinate, path, value: Array(10_001).fill(null), limit: '10000 items' };
    for (const item of generateOversizedValues(type.ofType, coordinate, `${path}[0]`)) {
      yield { ...item, value: [item.value] };
    }
  } else if (isInputObjectType(type)) {
    for (const { name, type: fieldType } of Object.values(type.getFields())) {
      const fieldCoordinate = `${type.name}.${name}`;
      for (const item of generateOversizedValues(fieldType, fieldCoordinate, `${path}.${name}`)) {
        yield { ...item, value: { [name]: item.value } };
      }
    }
  } else if (!isEnumType(type) && !['Int', 'Float', 'Boolean'].includes(type.name)) {
    const maxLength = TEXT_LIMITS.get(coordinate) ?? 8_192;
    const [text, limit] = ['x'.repeat(maxLength + 1), `${maxLength} characters`];
    yield { coordinate, path, value: text, limit };
    if (type.name !== 'JSON') return;
    yield { coordinate, path: `${path}.key[0]`, value: { key: [text] }, limit };
    yield { coordinate, path, value: { key: Array(100_000).fill(0) }, limit: '100000 JSON values' };
    const value = JSON.parse(`${'{"a":'.repeat(65)}0${'}'.repeat(65)}`);
    yield { coordinate, path, value, limit: '64 levels' };
  }
}

describe('GraphQL', () => {
  test('every text, list and JSON argument of the schema has a limit', () => {
    const coordinates = new Set();
    const types = Object.values(schema.getTypeMap()).filter(
      (type) => isObjectType(type) && !type.name.startsWith('__'),
    );
    const operation = { operation: 'query' };
    for (const type of types) {
      for (const field of Object.values(type.getFields())) {
        for (const { name, type: argumentType } of field.args) {
          const coordinate = `${type.name}.${field.name}(${name}:)`;
          for (const item of generateOversizedValues(argumentType, coordinate, name)) {
            const info = { schema, operation, variableValues: {} };
            expect(() => field.resolve({}, { [name]: item.value }, {}, info), coordinate).toThrow(
              `${item.path} is over the limit of ${item.limit}`,
            );
            coordinates.add(item.coordinate);
          }
        }
      }
    }
    expect([...coordinates]).toEqual(expect.arrayContaining([...TEXT_LIMITS.keys()]));
  });

  test.each([
    ['searchSkills(query: $text)', 'query'],
    ['matchSkills(message: $text)', 'message'],
  ])('%s accepts 131,072 characters and rejects more', async (field, name) => {
    const query = `query ($text: String!) { ${field} { skill { name } } }`;
    const text = 'refunds '.repeat(16_384);
    expect(Object.values(await agent.executeQuery(query, { text }))).toEqual([
      [{ skill: { name: 'refunds' } }],
    ]);
    await expect(agent.executeQuery(query, { text: `${text}x` })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: `${name} is over the limit of 131072 characters (it has 131073); send a smaller value`,
    });
  });

  test.each([
    ['matchSkills(message: $text) { score }', 100_000],
    ['searchSkills(query: $text) { score }', 100_000],
    ['previewRun(input: { message: $text }) { prompt }', 60_000],
    ['checkSkill(content: $text) { diagnostics { message } }', 1_000_000],
  ])('a variable is charged for each alias of %s', async (field, length) => {
    const sendQuery = (count) =>
      agent.postGraphql(`query ($text: String!) { ${repeatAlias(count, field)} }`, {
        text: 'x'.repeat(length),
      });
    expect((await sendQuery(4)).errors).toBeUndefined();
    expect((await sendQuery(50)).errors[0].message).toContain('cost limit');
  });

  test('aliases cannot multiply a download', async () => {
    const field = 'skillFolderFiles(files: [{ skill: "refunds", path: "SKILL.md" }])';
    await expect(agent.executeQuery(`{ ${repeatAlias(3, field)} }`)).rejects.toThrow('cost limit');
  });
});

describe('tools and MCP', () => {
  test.each([
    [
      'search-skills',
      { query: 'x'.repeat(131_073) },
      'arguments.query is over the limit of 131072',
    ],
    ['load-skill', { name: 'x'.repeat(8_193) }, 'arguments.name is over the limit of 8192'],
    [
      'skill_manage',
      { action: 'create', name: 'a', sources: [{ path: 'x'.repeat(8_193), text: '' }] },
      'arguments.sources[0].path is over the limit of 8192',
    ],
  ])('%s reports an oversized argument to the model', async (name, input, message) => {
    const expected = {
      success: false,
      reason: 'bad_arguments',
      message: expect.stringContaining(message),
    };
    expect(await createRunClient(agent).callTool(name, input)).toEqual(expected);
    const { client } = await connectMcp(agent);
    onTestFinished(() => client.close());
    const { content } = await client.callTool({ name, arguments: input });
    expect(JSON.parse(content[0].text)).toEqual(expected);
  });

  test('MCP rejects oversized parameters', async () => {
    const { client } = await connectMcp(agent);
    onTestFinished(() => client.close());
    const getPrompt = (length) =>
      client.getPrompt({ name: 'refunds', arguments: { arguments: 'x'.repeat(length) } });
    expect((await getPrompt(65_536)).messages[0].content.text).toContain('x'.repeat(65_536));
    await expect(getPrompt(65_537)).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining('params.arguments.arguments is over the limit of 65536'),
    });
    await expect(client.readResource({ uri: `skill://${'x'.repeat(8_192)}` })).rejects.toThrow(
      'params.uri is over the limit of 8192',
    );
  });
});
