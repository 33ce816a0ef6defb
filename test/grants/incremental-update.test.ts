import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Authenticator } from '../../src/authentication/authenticator.ts';
import { resolveCallerGrant } from '../../src/grants/resolve-grant.ts';
import { Graph } from '../../src/storage/graph.ts';
import { ADMIN_TOKEN, useServer } from '../support/server.ts';

const server = useServer();

const FOLDERS = ['/listed', '/listed/inner', '/other', '/skills', '/local/skills'];
const pathArbitrary = fc
  .tuple(fc.constantFrom(...FOLDERS), fc.constantFrom('one', 'two'))
  .map((parts) => parts.join('/'));
const mutationArbitrary = fc.oneof(
  pathArbitrary.map(
    (skillPath) =>
      `createSkill(path: "${skillPath}", input: { properties: { description: "New" } }) { id }`,
  ),
  fc
    .tuple(pathArbitrary, fc.boolean())
    .map(
      ([skillPath, enabled]) => `setSkillEnabled(path: "${skillPath}", enabled: ${enabled}) { id }`,
    ),
  fc
    .tuple(pathArbitrary, pathArbitrary)
    .map(([from, to]) => `moveNode(path: "${from}", to: "${to}") { __typename }`),
  pathArbitrary.map((skillPath) => `deleteNode(path: "${skillPath}") { count }`),
);

async function summarizeGrant(caller) {
  const { skills, excluded } = await resolveCallerGrant(await caller);
  return [...skills, ...excluded].map(({ name, source, reason, skill }) => ({
    name,
    source,
    reason,
    skill,
  }));
}

test('an incrementally updated grant equals one that is resolved with an empty cache', async () => {
  const admin = await server.createTenant();
  const agents = [
    await admin.createAgent('/agents/by-folder', { skills: ['/listed'] }),
    await admin.createAgent('/agents/by-path', { skills: ['/other/one', '/listed/two'] }),
    await admin.createAgent('/agents/by-name', { skills: ['two', '/other/one'] }),
  ];
  const distinctSummaries = new Set();
  // Some mutations are not checked, so that one update also covers several changes.
  const steps = await fc.sample(fc.tuple(mutationArbitrary, fc.boolean()), {
    seed: 5,
    numRuns: 80,
  });
  for (const [mutation, isChecked] of steps) {
    await admin.postGraphql(`mutation { ${mutation} }`);
    if (!isChecked) continue;
    const uncachedAuthenticator = new Authenticator(
      new Graph(server.app.database),
      ADMIN_TOKEN,
      async () => [],
    );
    for (const agent of agents) {
      const cachedSummary = await summarizeGrant(agent.authenticateCaller());
      expect(cachedSummary, mutation).toEqual(
        await summarizeGrant(uncachedAuthenticator.authenticate(agent.token)),
      );
      distinctSummaries.add(JSON.stringify(cachedSummary));
    }
  }
  expect(distinctSummaries.size).toBeGreaterThan(15);
});
