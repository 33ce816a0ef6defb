import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Skillgraph } from '../../src/client/index.ts';
import { parseCodexPolicy } from '../../src/formats/codex-metadata.ts';
import {
  isEnabledByProperties,
  isModelInvocationDisabled,
  isUserInvocationEnabled,
  usesGlobalSkills,
} from '../../src/formats/flags.ts';
import { lintSkill } from '../../src/formats/lint-skill.ts';
import { parseNodeFile } from '../../src/formats/node-file.ts';
import { parseSkill } from '../../src/formats/parse-skill.ts';
import { getProperty } from '../../src/formats/properties.ts';
import { parseRunSettings } from '../../src/runs/run-settings.ts';
import { migrateTenantFlags } from '../../src/storage/flag-migration.ts';
import { importFileTree, seedGrantedLibrary } from '../delivery/support.ts';
import { exportToDirectory, importOverHttp } from '../packages/support.ts';
import { buildAttachedSkillFile, startTestRun } from '../runs/support.ts';
import { createTemporaryDirectory, readFileTree, writeFileTree } from '../support/file-trees.ts';
import { actor, startServer, useServer } from '../support/server.ts';
import { editStoredRecords } from '../support/stored-records.ts';

const MANUAL_ONLY_POLICY = 'policy:\n  allow_implicit_invocation: false\n';

function buildSkillText(name, flagLines) {
  return `---\nname: ${name}\ndescription: Ship it.\n${flagLines}\n---\nBody.\n`;
}

function parseFlagLines(flagLines) {
  return parseSkill(Buffer.from(buildSkillText('a', flagLines)), 'SKILL.md');
}

describe('parsing', () => {
  test.each([
    ['Disable-Model-Invocation: true', 'is read as "disable-model-invocation"'],
    ['disableModelInvocation: true', 'is read as "disable-model-invocation"'],
    ['ｄｉｓａｂｌｅ－ｍｏｄｅｌ－ｉｎｖｏｃａｔｉｏｎ: ｔｒｕｅ', 'the line'],
    ['disable-model-invocation：true', 'the line'],
    ['disable-model-invocation = true', 'the line'],
    ['  disable-model-invocation: true', 'the line'],
    ['disable-model-invocation: true.', 'is not a boolean and is read as true'],
    ['disable-model-invocation: [false]', 'is not a boolean'],
    ['disable-model-invocation:', 'is not a boolean'],
    ['disable-model-invocation: true\ndisable-model-invocation: false', 'given twice'],
    ['disable_model_invocation: false\ndisable-model-invocation: true', 'both true and false'],
    ['metadata:\n  disable-model-invocation: true', 'under "metadata"'],
  ])('%j makes a skill manual-only, with a diagnostic', (flagLines, expectedMessage) => {
    const { skill, diagnostics } = parseFlagLines(flagLines);
    expect(isModelInvocationDisabled(skill.properties)).toBe(true);
    expect(skill.properties.description).toBe('Ship it.');
    const lintDiagnostics = lintSkill(Buffer.from(buildSkillText('a', flagLines)), 'SKILL.md', 'a');
    for (const reportedDiagnostics of [diagnostics, lintDiagnostics]) {
      expect(reportedDiagnostics.map(({ message }) => message).join('\n')).toContain(
        expectedMessage,
      );
    }
  });

  test.each([
    'disable-model-invocation: ｆａｌｓｅ',
    'disable_model_invocation: No',
    'notes: |\n  disable-model-invocation: true',
    'metadata:\n  enabled: false',
  ])('%j restricts nothing', (flagLines) => {
    const { skill, diagnostics } = parseFlagLines(flagLines);
    expect(diagnostics).toEqual([]);
    expect(isModelInvocationDisabled(skill.properties)).toBe(false);
    expect(isEnabledByProperties(skill.properties)).toBe(true);
  });

  test('the other flags and the restrictive lists fail closed', () => {
    const { properties } = parseFlagLines(
      'User_Invocable: nope\nENABLED：false\nBlocked-Tools: a\nblocked_tools: b\nallowed-tools: a b\nallowed-tools: b c',
    ).skill;
    expect(isUserInvocationEnabled(properties)).toBe(false);
    expect(isEnabledByProperties(properties)).toBe(false);
    expect(getProperty(properties, 'blocked-tools')).toEqual(['a', 'b']);
    expect(getProperty(properties, 'allowed-tools')).toEqual(['b']);
    expect(parseRunSettings({ Skill_Policy: 'enforce' }).isPolicyEnforced).toBe(true);
  });

  test.each(['properties:\n  Global_Skills: none', 'global_skills: false'])(
    'the node file line %j opts an agent out of global skills',
    (flagLines) => {
      const bytes = Buffer.from(`node_type: raisin:AIAgent\n${flagLines}\n`);
      const { node, diagnostics } = parseNodeFile(bytes, '.node.yaml');
      expect(usesGlobalSkills(node.properties)).toBe(false);
      expect(diagnostics).toMatchObject([{ message: expect.stringContaining('read as false') }]);
    },
  );

  test.each([
    [MANUAL_ONLY_POLICY, true, 0],
    ['Policy:\n  Allow-Implicit-Invocation: "No"', true, 0],
    ['policy:\n  allow_implicit_invocation: never', true, 1],
    ['policy:\n  allow_implicit_invocation：false', true, 1],
    [`interface: [\n${MANUAL_ONLY_POLICY}`, true, 1],
    ['policy:\n  allow_implicit_invocation: true', false, 0],
    ['# allow_implicit_invocation: false\ninterface: [', false, 0],
  ])('agents/openai.yaml with %j is manual-only: %s', (text, expected, warningCount) => {
    const { isManualOnly, diagnostics } = parseCodexPolicy(Buffer.from(text), 'openai.yaml');
    expect([isManualOnly, diagnostics.length]).toEqual([expected, warningCount]);
  });
});

describe('enforcement', () => {
  const server = useServer();
  const TREE = {
    'codex/SKILL.md': buildSkillText('codex'),
    'codex/agents/openai.yaml': `# comment\n${MANUAL_ONLY_POLICY}`,
    'colon/SKILL.md': buildSkillText('colon', 'disable-model-invocation：true'),
    'colon/agents/openai.yaml': 'interface:\n  display_name: Colon\n',
    'dot/SKILL.md': buildSkillText('dot', 'Disable-Model-Invocation: true.'),
    'off/SKILL.md': buildSkillText('off', 'Enabled: false'),
    'open/SKILL.md': buildSkillText('open'),
  };
  const listLoadableSkills = async (agent) => (await agent.loadSkill('absent')).available;

  test('manual-only skills are not loadable, and are exported byte for byte', async () => {
    const { admin, agent } = await seedGrantedLibrary(server, TREE);
    expect(await listLoadableSkills(agent)).toEqual(['open']);
    const outputDirectory = await exportToDirectory(admin, { path: '/library' });
    expect(readFileTree(outputDirectory)).toEqual(readFileTree(writeFileTree(TREE)));
  });

  test('agents/openai.yaml applies across edits and imports until it changes', async () => {
    const { admin, agent } = await seedGrantedLibrary(server, TREE);
    for (const [index, input] of [
      { content: buildSkillText('codex', 'New.') },
      { properties: { 'disable-model-invocation': false } },
    ].entries()) {
      const { updateNode } = await admin.executeQuery(
        `mutation ($input: NodeInput!) {
          updateNode(path: "/library/codex", baseVersion: ${index + 1}, input: $input) { content }
        }`,
        { input },
      );
      expect(updateNode.content).not.toContain('openai');
      expect(await listLoadableSkills(agent)).toEqual(['open']);
    }
    const source = writeFileTree({ ...TREE, 'codex/SKILL.md': buildSkillText('codex', 'Newer.') });
    const report = await importOverHttp(admin, source, { to: '/library', force: true });
    expect(report).toMatchObject({ updated: 1, sent: 1 });
    expect(await listLoadableSkills(agent)).toEqual(['open']);
    await importFileTree(admin, { 'codex/SKILL.md': buildSkillText('codex') });
    expect(await listLoadableSkills(agent)).toEqual(['codex', 'open']);
  });

  test('import and validate warn about an unparseable agents/openai.yaml', async () => {
    const admin = await server.createTenant();
    const source = writeFileTree({
      'a/SKILL.md': buildSkillText('a'),
      'a/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: never\n',
    });
    for (const command of ['import', 'validate']) {
      const { stdout, stderr } = await admin.runCli([command, source]);
      expect(stdout + stderr).toMatch(/a\/agents\/openai\.yaml:1: .*is read as false/);
    }
  });

  test('agents/openai.yaml applies to a skill that is attached to a run', async () => {
    const { agent } = await seedGrantedLibrary(server, TREE);
    const policyFile = { path: 'wipe/agents/openai.yaml', text: MANUAL_ONLY_POLICY };
    const { prompt } = await startTestRun(agent, {
      skills: [buildAttachedSkillFile('ship'), buildAttachedSkillFile('wipe'), policyFile],
    });
    expect(prompt).toContain('ship');
    expect(prompt).not.toContain('wipe');
  });

  test('pull writes the manual-only flag for Codex and for the other hosts', async () => {
    const { agent } = await seedGrantedLibrary(server, TREE);
    const root = createTemporaryDirectory();
    await new Skillgraph({ url: agent.url, token: agent.token }).pull(root);
    const readText = (path) => readFileSync(join(root, path), 'utf8');
    for (const name of ['codex', 'colon', 'dot']) {
      const frontmatter = parse(readText(`${name}/SKILL.md`).split('---')[1]);
      expect(frontmatter['disable-model-invocation']).toBe(true);
      expect(parse(readText(`${name}/agents/openai.yaml`)).policy).toEqual({
        allow_implicit_invocation: false,
      });
    }
    expect(readText('codex/agents/openai.yaml')).toBe(TREE['codex/agents/openai.yaml']);
    expect(readText('colon/agents/openai.yaml')).toContain('display_name: Colon');
    expect(Object.keys(readFileTree(join(root, 'open')))).toEqual(['SKILL.md']);
  });

  test('the migration restricts the skills that release 0.1.0 stored as unrestricted', async () => {
    const { admin, agent } = await seedGrantedLibrary(server, TREE);
    const pinnedAgent = await admin.createAgent('/agents/pinned', {
      skills: [{ 'raisin:ref': '/library/colon', version: 1 }, '/library/open'],
    });
    await importFileTree(admin, { 'colon/SKILL.md': buildSkillText('colon') });
    await admin.executeQuery('mutation { deleteNode(path: "/library/codex") { count } }');
    for (const label of ['Node', 'Version', 'Archived']) {
      await editStoredRecords(server.app, admin.tenant, label, (record) => {
        for (const key of Object.keys(record.properties)) {
          if (key.startsWith('disable-model-invocation')) delete record.properties[key];
        }
        for (const file of record.files ?? []) delete file.disablesModelInvocation;
        if (record.name === 'off') record.enabled = true;
      });
    }
    await migrateTenantFlags(server.app.database, admin.tenant);

    const { url, stop } = await startServer();
    try {
      const reconnect = ({ tenant, token }) => actor({ url, tenant, token });
      await reconnect(admin).executeQuery(
        'mutation { undeleteNode(path: "/library/codex") { count } }',
      );
      expect(await listLoadableSkills(reconnect(agent))).toEqual(['colon', 'open']);
      expect(await listLoadableSkills(reconnect(pinnedAgent))).toEqual(['open']);
    } finally {
      await stop();
    }
  });
});
