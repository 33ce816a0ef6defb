// The files of each system in docs/moving.md, imported as they are and then run.
import { expect, test } from 'vitest';
import { installDirectory } from '../../src/packages/import/local-import.ts';
import { writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';
import { createRunClient, getNames, startTestRun } from './support.ts';

const server = useServer();

async function installFiles(admin, tree, to) {
  const report = await installDirectory(await admin.authenticateCaller(), writeFileTree(tree), {
    to,
  });
  expect(report).toMatchObject({ ok: true, skipped: 0 });
}

const buildMarkdown = (frontmatter, body) => `---\n${frontmatter.join('\n')}\n---\n\n${body}\n`;
const buildNodeFile = (type, properties) =>
  `node_type: raisin:${type}\nproperties: ${JSON.stringify(properties)}\n`;
const buildReference = (path) => ({ 'raisin:ref': path, 'raisin:workspace': 'functions' });

test('a RaisinDB package: functions as tools, the index, loads and load failures', async () => {
  const admin = await server.createTenant();
  const schema = { type: 'object', properties: { id: { type: 'string' } } };
  await installFiles(admin, {
    'manifest.yaml': 'name: shop\nversion: 1.0.0\n',
    'content/functions/lib/shop/get-order/.node.yaml': buildNodeFile('Function', {
      input_schema: schema,
    }),
    'content/functions/skills/greeting/SKILL.md': buildMarkdown(
      ['name: greeting', 'description: Say hello.'],
      'Wave.',
    ),
    'content/functions/desk/returns/.node.yaml': buildNodeFile('Skill', {
      name: 'returns',
      description: 'Take goods back.',
      body: 'Ask why.',
    }),
    'content/functions/agents/desk/.node.yaml': buildNodeFile('AIAgent', {
      system_prompt: 'Run the desk.',
      tools: [buildReference('/lib/shop/get-order')],
      skills: [buildReference('/desk/returns')],
    }),
    'content/functions/agents/bare/.node.yaml': buildNodeFile('AIAgent', {
      system_prompt: 'Only this. ',
      global_skills: false,
    }),
  });
  const run = await startTestRun(admin, { agent: '/agents/desk' });
  expect(run.prompt).toMatch(
    /^Run the desk\.\n\n## Skills\n.*\n- returns — Take goods back\.\n- greeting — Say hello\.$/,
  );
  expect(run.tools).toMatchObject([
    { name: 'get-order', inputSchema: schema },
    { name: 'load-skill' },
  ]);
  expect(await run.callTool('load-skill', { name: 'returns' })).toMatchObject({
    success: true,
    description: 'Take goods back.',
    body: 'Ask why.',
  });
  await admin.createSkill('/local/skills/greeting', { body: 'Bow.' });
  expect((await run.loadSkill('greeting')).body).toContain('Bow.');
  expect(await run.callTool('load-skill', { name: 'salaries' })).toMatchObject({
    reason: 'not_granted',
    available: ['returns', 'greeting'],
  });
  expect(await startTestRun(admin, { agent: '/agents/bare' })).toMatchObject({
    prompt: 'Only this. ',
    tools: [],
  });
});

test('PraisonAI directories: a bundle, three levels of detail, approval and staged edits', async () => {
  const admin = await server.createTenant();
  await installFiles(
    admin,
    {
      'scans/SKILL.md': buildMarkdown(
        ['name: scans', 'description: Read scanned pages.', 'allowed-tools: ocr open_file'],
        'See references/dpi.md.',
      ),
      'scans/references/dpi.md': 'Use 300.',
      'bundles/office.yaml': 'name: office\ninstruction: File everything.\nskills:\n- scans\n',
    },
    '/library/team',
  );
  const agent = await admin.createAgent('/agents/clerk', {
    skills: ['@office'],
    tools: ['ocr', 'print'],
    preapprove_skill_tools: true,
    manage_skills: true,
  });
  const run = await startTestRun(agent, { message: 'read this scan' });
  expect(run.prompt).toMatch(/File everything\.[\s\S]*- scans — Read scanned pages\.$/);
  expect(getNames(run.tools)).toEqual([
    'ocr',
    'print',
    'load-skill',
    'read-skill-file',
    'skill_manage',
  ]);
  expect((await run.callTool('load-skill', { name: 'scans' })).files).toEqual([
    { path: 'references/dpi.md', size: 8 },
  ]);
  expect(
    await run.callTool('read-skill-file', { name: 'scans', path: 'references/dpi.md' }),
  ).toMatchObject({ text: 'Use 300.' });
  const { tools, notices } = await run.fetchRunState();
  expect(getNames(tools.filter(({ preapproved }) => preapproved))).toEqual(['ocr']);
  expect(notices).toEqual([]);

  const edit = { action: 'patch', name: 'scans', old_string: 'See', new_string: 'Skip' };
  expect(await run.callTool('skill_manage', edit)).toMatchObject({
    success: true,
    status: 'pending',
  });
  expect((await createRunClient(agent).loadSkill('scans')).body).toContain('See references');
});

test("Schift's flat files: one skill for a query, with its tools, model and bucket", async () => {
  const admin = await server.createTenant();
  const frontmatter = [
    'name: bike-repairs',
    'description: Answer questions about bicycle repairs from the manuals',
    'model: small',
    'allowed-tools:\n  - rag_search\n  - web_search',
    'blocked-tools:\n  - send_email',
    'rag: bike-manuals',
  ];
  await installFiles(
    admin,
    {
      'bike-repairs.md': buildMarkdown(frontmatter, 'Look in the manuals first.'),
      'law/leases.md': buildMarkdown(
        ['name: leases', 'description: Explain rental agreements'],
        'Quote the clause.',
      ),
    },
    '/library/shop',
  );
  await installFiles(
    admin,
    { 'brakes.md': '# Brakes\n\nChange worn pads.' },
    '/buckets/bike-manuals',
  );
  const agent = await admin.createAgent('/agents/bot', {
    system_prompt: 'Be useful.',
    skill_selection: 'auto',
    max_auto_skills: 1,
    allowed_models: ['small'],
    tools: ['web_search', 'send_email', 'calendar'],
    skills: ['/library/shop'],
  });
  const run = await startTestRun(agent, { message: 'a question about bicycle repairs' });
  expect(run).toMatchObject({
    prompt: 'Be useful.\n\n## Skill: bike-repairs\nLook in the manuals first.',
    model: 'small',
  });
  expect(getNames(run.tools)).toEqual(['web_search', 'load-skill', 'rag_bike_manuals']);
  expect(await run.callTool('rag_bike_manuals', { query: 'brake pads' })).toMatchObject([
    { path: '/buckets/bike-manuals/brakes.md' },
  ]);
  expect(await run.checkToolCall('send_email')).toMatchObject({
    allowed: false,
    skillName: 'bike-repairs',
  });
});

test('a skill with only a trigger is selected as soon as it is saved, and only by a matching message', async () => {
  const admin = await server.createTenant();
  const agent = await admin.createAgent('/agents/analyst', {
    skill_selection: 'auto',
    tools: ['mail', 'charts'],
  });
  const message = 'which invoices are overdue for this account?';
  expect((await startTestRun(agent, { message })).skills).toEqual([]);
  const frontmatter = [
    'trigger: "list the overdue invoices of an account"',
    'tools_preferred: [charts]',
  ];
  await installFiles(
    admin,
    { 'dunning.md': buildMarkdown(frontmatter, '1. Sort by age.') },
    '/local/skills',
  );

  const run = await startTestRun(agent, { message, surface: 'billing' });
  expect(run.prompt).toContain('1. Sort by age.\n\nPreferred tools: charts');
  expect(getNames(run.tools)).toEqual(['charts', 'mail', 'load-skill']);
  expect((await run.continueRun('write a limerick about a cat')).skills).toEqual([]);
});
