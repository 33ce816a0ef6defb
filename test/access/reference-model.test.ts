import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileGlob } from '../../src/access/glob.ts';
import { createCallerClient, seedScenario } from '../scenarios/fixture.ts';
import { useServer } from '../support/server.ts';
import { CONDITION_PREDICATES, computeAllowedFields, isGlobMatch } from './reference-model.ts';

const server = useServer();
const SEED = 20_240_607;
const PATHS = ['/a/a', '/a/b/c', '/a/b/ca', '/ab/d', '/b/e', '/b/a/fa', '/c/a/b/g'];
const ROLES = ['r0', 'r1', 'r2', 'r3'];
const FIELDS = ['body', 'note', 'files'];
const AGENT = '/agents/one';

const arbitrarySubarray = (values, maxLength) => fc.subarray(values, { maxLength });
const arbitraryPermission = fc
  .tuple(
    fc.record({
      path: fc.constantFrom('/**', '**', '/a/**', '/a*/**', '/?/*', '/*/a/**', '**/b/*', '/b/**a'),
      operations: fc.constantFrom(['read'], ['read', 'delete'], ['read', 'approve'], ['delete']),
    }),
    fc.constantFrom({}, {}, { workspace: 'functions' }, { workspace: 'other' }),
    fc.constantFrom({}, {}, { node_types: ['raisin:Skill'] }, { node_types: ['raisin:Flow'] }),
    fc.oneof(
      fc.constant({}),
      fc.record({ condition: fc.constantFrom(...Object.keys(CONDITION_PREDICATES)) }),
    ),
    fc.oneof(
      fc.constant({}),
      fc.record({ fields: arbitrarySubarray(FIELDS, 2) }),
      fc.record({ except_fields: arbitrarySubarray(FIELDS, 2) }),
    ),
  )
  .map((parts) => Object.assign({}, ...parts));

const arbitraryRecord = (keys, value) =>
  fc.record(Object.fromEntries(keys.map((key) => [key, value])));
const roles = arbitrarySubarray([...ROLES, 'unknown'], 2);
const labels = { owner: fc.constantFrom('u0', 'u1'), team: fc.constantFrom('g0', 'g1') };
const randomScenarios = fc.record({
  skills: arbitraryRecord(PATHS, fc.record(labels, { requiredKeys: [] })),
  earlierSkills: arbitraryRecord(PATHS, fc.record(labels, { requiredKeys: [] })),
  pinnedPaths: fc.subarray(PATHS, { minLength: 3 }),
  roles: arbitraryRecord(
    ROLES,
    fc.record({
      inherits: arbitrarySubarray(ROLES, 1),
      permissions: fc.array(arbitraryPermission, { minLength: 1, maxLength: 3 }),
    }),
  ),
  groups: arbitraryRecord(['g0', 'g1'], fc.record({ roles })),
  users: arbitraryRecord(
    ['u0', 'u1', 'u2'],
    fc.record({ roles, groups: arbitrarySubarray(['g0', 'g1', 'g9'], 2) }),
  ),
  agents: arbitraryRecord(
    [AGENT],
    fc.record({ roles, skills: fc.subarray(PATHS, { minLength: 3 }) }),
  ),
});

// Random roles rarely depend on a property alone, which is what distinguishes two versions.
const labelCondition = fc.constantFrom("node.owner != 'u0'", '!has(node.team)');
const scenarios = fc.tuple(randomScenarios, labelCondition).map(([randomScenario, condition]) => {
  const scenario = structuredClone(randomScenario);
  const permissions = [{ path: '/**', operations: ['read'], condition }];
  scenario.roles.labelled = { inherits: [], permissions };
  for (const subject of [scenario.agents[AGENT], scenario.users.u0]) subject.roles.push('labelled');
  return scenario;
});

/** The fields that all `subjects` may read in all `states` of a skill; null if it is hidden. */
function computeReadableFields(scenario, subjects, path, states) {
  const fieldLists = subjects.flatMap(([id, subject]) =>
    states.map((properties) =>
      computeAllowedFields(scenario, id, subject, 'read', { path, properties }, FIELDS),
    ),
  );
  if (fieldLists.includes(null)) return null;
  return FIELDS.filter((field) => fieldLists.every((fields) => fields.includes(field)));
}

function computeUserView(scenario, subject) {
  return PATHS.toSorted().flatMap((path) => {
    const [current, earlier] = [scenario.skills[path], scenario.earlierSkills[path]];
    const readable = computeReadableFields(scenario, [subject], path, [current]);
    if (!readable) return [];
    const node = { path, properties: current };
    return {
      path,
      readable,
      readableEarlier: computeReadableFields(scenario, [subject], path, [current, earlier]),
      canDelete: computeAllowedFields(scenario, ...subject, 'delete', node, FIELDS) !== null,
    };
  });
}

function computeGrant(scenario, subjects) {
  return scenario.agents[AGENT].skills.toSorted().flatMap((path) => {
    const isPinned = scenario.pinnedPaths.includes(path);
    const states = [scenario.skills[path], ...(isPinned ? [scenario.earlierSkills[path]] : [])];
    const readable = computeReadableFields(scenario, subjects, path, states);
    return readable ? { path, readable, isPinned } : [];
  });
}

const CONTENT = 'body properties files { path }';

function listPresentFields({ body, properties, files }) {
  const values = { body, note: properties.note, files: files.length };
  return FIELDS.filter((field) => values[field]);
}

async function readUserView(client) {
  const { skills } = await client.executeQuery(
    `{ skills { nodes { path allowed ${CONTENT} versions(first: 2) { ${CONTENT} } } } }`,
  );
  return skills.nodes.map((skill) => ({
    path: skill.path,
    readable: listPresentFields(skill),
    readableEarlier: skill.versions[1] ? listPresentFields(skill.versions[1]) : null,
    canDelete: skill.allowed.includes('DELETE'),
  }));
}

async function readGrant(client, earlierVersion) {
  const { skills } = await client.executeQuery(
    `{ skills { nodes { path version allowed ${CONTENT} } } }`,
  );
  expect(skills.nodes.flatMap(({ allowed }) => allowed)).toEqual([]);
  return skills.nodes.map((skill) => ({
    path: skill.path,
    readable: listPresentFields(skill),
    isPinned: skill.version === earlierVersion,
  }));
}

// All scenarios use one tenant, which also tests that every change invalidates the caches.
test('what callers read agrees with an independent model of the rules', async () => {
  const admin = await server.createTenant();
  const clients = new Map();
  const counts = { unmasked: 0, masked: 0, hidden: 0, hiddenEarlier: 0, pinned: 0 };
  let earlierVersion = -1;
  const property = fc.asyncProperty(scenarios, async (scenario) => {
    // Each scenario adds two versions to every skill.
    earlierVersion += 2;
    const skills = scenario.agents[AGENT].skills.map((path) =>
      scenario.pinnedPaths.includes(path) ? { 'raisin:ref': path, version: earlierVersion } : path,
    );
    const agents = { [AGENT]: { ...scenario.agents[AGENT], skills } };
    await seedScenario(admin, JSON.parse(JSON.stringify({ ...scenario, agents })));

    const agentSubject = [`agent:${AGENT}`, scenario.agents[AGENT]];
    if (!clients.has(AGENT)) clients.set(AGENT, await admin.issueToken({ agent: AGENT }));
    const expectedGrant = computeGrant(scenario, [agentSubject]);
    expect(await readGrant(clients.get(AGENT), earlierVersion)).toEqual(expectedGrant);
    counts.pinned += expectedGrant.filter(({ isPinned }) => isPinned).length;

    for (const subject of Object.entries(scenario.users)) {
      const [user] = subject;
      if (!clients.has(user)) clients.set(user, await admin.issueToken({ user }));
      const expectedView = computeUserView(scenario, subject);
      expect(await readUserView(clients.get(user)), user).toEqual(expectedView);
      const run = await createCallerClient(admin, { agent: AGENT, user });
      expect(await readGrant(run, earlierVersion), `run for ${user}`).toEqual(
        computeGrant(scenario, [agentSubject, subject]),
      );
      for (const { readable, readableEarlier } of expectedView) {
        counts[readable.length === FIELDS.length ? 'unmasked' : 'masked']++;
        counts.hiddenEarlier += Number(readableEarlier?.length !== readable.length);
      }
      counts.hidden += PATHS.length - expectedView.length;
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 15, endOnFailure: true });
  const { hiddenEarlier, pinned, ...currentCounts } = counts;
  expect(Math.min(...Object.values(currentCounts))).toBeGreaterThan(20);
  expect(Math.min(hiddenEarlier, pinned)).toBeGreaterThan(5);
});

test('globs agree with the model', async () => {
  const arbitraryString = (...units) =>
    fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const property = fc.property(
    arbitraryString('/', 'a', 'b', '*', '**', '/**', '?'),
    arbitraryString('/', 'a', 'b'),
    (glob, path) => {
      expect(compileGlob(`/${glob}`)(`/${path}`)).toBe(isGlobMatch(`/${glob}`, `/${path}`));
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 5_000 });
});

test('a glob with many wildcards terminates on a long path that nearly matches', () => {
  const isMatch = compileGlob(`/${'**a'.repeat(30)}b`);
  expect(isMatch(`/${'a'.repeat(1_000)}`)).toBe(false);
  expect(isMatch(`/${'a'.repeat(1_000)}b`)).toBe(true);
});
