import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { useServer } from '../support/server.ts';
import { createCallerClient, getCallerKind, seedScenario } from './fixture.ts';

const endpoints = Object.values(
  import.meta.glob('./endpoints/*.ts', { eager: true, import: 'default' }),
).flat();
const scenarioFiles = readdirSync(import.meta.dirname).filter((file) => file.endsWith('.yaml'));
const server = useServer();

describe.each(scenarioFiles)('%s', (file) => {
  const scenario = parse(readFileSync(new URL(file, import.meta.url), 'utf8'));
  const clients = new Map();
  let fixture;

  beforeAll(async () => {
    fixture = await seedScenario(await server.createTenant(), scenario);
    await Promise.all(
      scenario.callers.map(async (caller) =>
        clients.set(caller, await createCallerClient(fixture.admin, caller)),
      ),
    );
  });

  for (const endpoint of endpoints) {
    const callers = scenario.callers.filter(
      (caller) => endpoint.callers?.includes(getCallerKind(caller)) ?? true,
    );
    if (callers.length === 0) continue;
    test(endpoint.name, async () => {
      const results = await Promise.all(
        callers.map((caller) => endpoint.read(clients.get(caller), fixture)),
      );
      for (const [index, caller] of callers.entries())
        expectOnlyReadableContent(endpoint, caller, results[index], fixture);
    });
  }
});

function expectOnlyReadableContent(
  endpoint,
  { user, agent, reads, hidden = {} },
  { paths, names, output },
  fixture,
) {
  const callerName = [agent, user].filter(Boolean).join(' for ');
  const isVisible = ({ path }, field) => reads.includes(path) && !hidden[path]?.includes(field);
  const expectedSkills = fixture.skills.filter(
    (skill) =>
      reads.includes(skill.path) &&
      (endpoint.requiredFields ?? []).every((field) => isVisible(skill, field)),
  );
  expect((paths ?? names).toSorted(), callerName).toEqual(
    expectedSkills.map((skill) => (paths ? skill.path : skill.name)).sort(),
  );

  const text = JSON.stringify(output);
  for (const skill of fixture.skills) {
    for (const [field, word] of Object.entries(skill.words)) {
      const description = `${field} of ${skill.path}, for ${callerName}`;
      if (!isVisible(skill, field))
        expect(text.includes(word), `the hidden ${description}`).toBe(false);
      else if (endpoint.returnedFields?.includes(field) && expectedSkills.includes(skill)) {
        expect(text.includes(word), `the visible ${description}`).toBe(true);
      }
    }
  }
}
