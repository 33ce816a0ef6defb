import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { fetchCallerGrant, formatExclusionReasons } from './support.ts';

const server = useServer();

test('an agent with global_skills: false never learns the name of a global skill', async () => {
  const admin = await server.createTenant();
  await admin.createSkill('/skills/payroll');
  await admin.createSkill('/local/skills/layoffs');
  const agent = await admin.createAgent('/agents/isolated', { global_skills: false });
  expect((await fetchCallerGrant(agent)).excluded).toEqual([]);

  const { startRun, previewRun } = {
    ...(await agent.executeQuery(
      'mutation { startRun(input: {}) { token turn { excluded { name } } } }',
    )),
    ...(await agent.executeQuery('{ previewRun(input: {}) { turn { excluded { name } } } }')),
  };
  expect([startRun.turn.excluded, previewRun.turn.excluded]).toEqual([[], []]);

  // The record of a rejected load must not confirm a guessed name either.
  const run = agent.withToken(startRun.token);
  await run.loadSkill('payroll');
  expect(
    await run.executeQuery('{ run { turns { excluded { name } } events { skill { path } } } }'),
  ).toEqual({ run: { turns: [{ excluded: [] }], events: [{ skill: null }] } });

  const preview = await admin.executeQuery(
    '{ agent(path: "/agents/isolated") { grant { excluded { name reason } } } }',
  );
  expect(formatExclusionReasons(preview.agent.grant)).toEqual([
    'layoffs OPTED_OUT',
    'payroll OPTED_OUT',
  ]);
});
