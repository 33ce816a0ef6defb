import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Skillgraph, SkillgraphError } from '../../src/client/index.ts';
import { LIBRARY_SKILL_NAMES, LOGO_BYTES, seedGrantedLibrary } from '../delivery/support.ts';
import { buildSkillText } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

async function startEnforcedRun() {
  const admin = await server.createTenant();
  await admin.createSkill('/library/careful', { 'allowed-tools': 'lookup', model: 'small' });
  const agent = await admin.createAgent('/agents/a', {
    system_prompt: 'Be kind.',
    model: 'large',
    allowed_models: ['large', 'small'],
    skill_policy: 'enforce',
    skills: ['/library'],
    tools: ['lookup', 'refund'],
  });
  const run = await new Skillgraph(agent).startRun({ message: 'Hello' });
  const violations = [];
  run.on('policy_violation', (violation) => violations.push(violation));
  const fetchRunRecord = async () =>
    (
      await admin.executeQuery(
        'query ($id: ID) { run(id: $id) { status toolSequence events { kind toolName stage } } }',
        { id: run.id },
      )
    ).run;
  return { run, violations, fetchRunRecord };
}

test('skills are loaded, read, listed and searched', async () => {
  const { admin, agent } = await seedGrantedLibrary(server);
  const client = new Skillgraph(agent);
  expect(await client.load('repaired')).toMatchObject({ success: true, body: 'Loose.\n' });
  expect(await client.load('repaired', { offset: 2 })).toMatchObject({ body: 'ose.\n' });
  expect(await client.load('secret')).toMatchObject({ success: false, reason: 'not_granted' });
  expect((await client.readFile('with-files', 'logo.png')).bytes).toEqual(LOGO_BYTES);
  expect((await client.readFile('with-files', 'scripts/run.sh')).text).toBe('#!/bin/sh\n');
  expect(await client.readFile('with-files', 'none')).toMatchObject({ reason: 'not_found' });

  expect((await client.list()).map(({ name }) => name)).toEqual(LIBRARY_SKILL_NAMES);
  expect(await client.get('plain')).toMatchObject({
    frontmatter: { version: '1.10' },
    body: 'Do $ARGUMENTS.\n',
  });
  expect(await client.get('/private/secret')).toBeNull();
  expect(await new Skillgraph(admin).get('/private/secret')).toMatchObject({ name: 'secret' });
  expect((await client.search('loose yaml'))[0].skill.name).toBe('repaired');
  expect((await client.match('repaired: the YAML is loose'))[0].skill.name).toBe('repaired');
});

test('list fetches every page', async () => {
  const tree = Object.fromEntries(
    Array.from({ length: 201 }, (_, index) => [`s${index}/SKILL.md`, buildSkillText(`s${index}`)]),
  );
  const { admin } = await seedGrantedLibrary(server, tree);
  const skills = await new Skillgraph(admin).list({ under: '/library' });
  expect(new Set(skills.map(({ name }) => name)).size).toBe(201);
});

test('loading a skill changes the tools and the model, and a denied tool does not run', async () => {
  const { run, violations, fetchRunRecord } = await startEnforcedRun();
  const functions = { lookup: ({ id }) => `order ${id}`, refund: vi.fn(), unlisted: vi.fn() };
  const tools = Object.fromEntries(run.tools(functions).map((tool) => [tool.name, tool]));
  expect(Object.keys(tools)).toEqual(['lookup', 'refund', 'load-skill']);
  expect([run.model, run.prompt]).toEqual([
    'large',
    expect.stringMatching(/^Be kind\.[\s\S]*careful/),
  ]);

  expect(await tools['load-skill'].execute({ name: 'careful' })).toMatchObject({ success: true });
  expect(run.model).toBe('small');
  expect(run.tools(functions).map(({ name }) => name)).toEqual(['lookup', 'load-skill']);
  expect(await tools.lookup.execute({ id: 7 })).toBe('order 7');
  expect(await tools.refund.execute({})).toMatchObject({ error: 'policy_violation' });
  expect(functions.refund).not.toHaveBeenCalled();
  expect(violations).toMatchObject([{ skillName: 'careful', toolName: 'refund', stage: 'before' }]);

  await run.finish();
  expect(await fetchRunRecord()).toMatchObject({
    status: 'SUCCESS',
    toolSequence: ['load-skill', 'lookup'],
    events: [{ kind: 'LOAD' }, { kind: 'POLICY_VIOLATION', toolName: 'refund' }],
  });
  await expect(tools.refund.execute({})).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });
  expect(functions.refund).not.toHaveBeenCalled();
});

test("guard wraps a framework's own tools, and a validator can reject a result", async () => {
  const { run, violations, fetchRunRecord } = await startEnforcedRun();
  const frameworkTools = {
    lookup: {
      title: 'Look up',
      async *execute(input, context) {
        yield 'working';
        yield `${this.title} ${input} ${context}`;
      },
    },
  };
  const validate = ({ result }) =>
    result.includes('card') ? 'it contains a card number' : undefined;
  const { lookup } = run.guard(run.guard(frameworkTools), { validate });
  expect(await lookup.execute('order', 'context')).toBe('Look up order context');
  expect(JSON.stringify(await lookup.execute('card', '4111'))).not.toContain('4111');
  expect(violations).toMatchObject([{ stage: 'after', reason: 'it contains a card number' }]);
  expect(await run.guard([{ name: 'refund', execute: () => 'done' }])[0].execute()).toBe('done');
  expect(() => run.guard({ refund: {} })).toThrow('no execute function');

  await run.finish('FAILURE');
  expect(await fetchRunRecord()).toEqual({
    status: 'FAILURE',
    toolSequence: ['lookup', 'lookup', 'refund'],
    events: [{ kind: 'POLICY_VIOLATION', toolName: 'lookup', stage: 'after' }],
  });
});

test('a run accepts attached skills and further turns', async () => {
  const { run } = await startEnforcedRun();
  const attached = await run.attach([
    { path: 'extra/SKILL.md', text: buildSkillText('extra', 'Greet $0.') },
  ]);
  expect(attached.skills).toEqual(['extra']);
  await run.continue('/extra everyone');
  expect(run.prompt).toContain('Greet everyone.');
  expect(run.skills).toMatchObject([{ name: 'extra', invoked: true }]);
  await run.load('careful');
  expect(run.model).toBe('small');
});

test('failures are typed, and include a hint', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('SKILLGRAPH_TOKEN', '');
  expect(() => new Skillgraph()).toThrow('set SKILLGRAPH_TOKEN');
  vi.stubEnv('SKILLGRAPH_TOKEN', 'invalid-token');
  vi.stubEnv('SKILLGRAPH_URL', `${server.url}/graphql`);
  await expect(new Skillgraph().load('a')).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });

  const otherServer = createServer((_, response) => response.end('{"hello":1}')).listen(
    0,
    '127.0.0.1',
  );
  await new Promise((resolve) => otherServer.once('listening', resolve));
  const client = new Skillgraph({ url: `http://127.0.0.1:${otherServer.address().port}` });
  await expect(client.load('a')).rejects.toThrow('not a Skillgraph response');
  await new Promise((resolve) => otherServer.close(resolve));
  await expect(client.load('a')).rejects.toBeInstanceOf(SkillgraphError);
});

test('the built client imports no package, and only pull needs Node', () => {
  const listPackageImports = (url) =>
    [...readFileSync(url, 'utf8').matchAll(/^(?:import|export) .*?['"]([^'"]+)['"];$/gm)]
      .filter(([line]) => / from /.test(line))
      .flatMap(([, name]) =>
        name.startsWith('.') ? listPackageImports(new URL(name, url)) : name,
      );
  const listBuiltImports = (file) =>
    listPackageImports(new URL(`../../dist/client/${file}`, import.meta.url));
  expect(listBuiltImports('index.js')).toEqual([]);
  expect(
    new Set(listBuiltImports('pull/pull-skills.js').map((name) => name.split(':')[0])),
  ).toEqual(new Set(['node']));
});
