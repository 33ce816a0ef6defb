import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { generateSkillDraft } from '../../src/cli/learning/generate-skill-draft.ts';
import { readSourceTexts } from '../../src/cli/learning/read-source-texts.ts';
import { parseChatEndpoint } from '../../src/platform/config.ts';
import {
  approveTestProposal,
  buildProposedSkillText,
  callSkillManage,
  fetchProposalQueue,
  fetchTestProposal,
  proposeSkillCreation,
  seedHelperAgent,
} from '../proposals/support.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

function createTemporaryDirectory(files) {
  const directory = mkdtempSync(join(tmpdir(), 'skillgraph-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

/** A one-page PDF without a cross-reference table, which PDF readers rebuild. */
const buildPdf = (line) => `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length ${line.length + 30}>> stream
BT /F 12 Tf 20 100 Td (${line}) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`;

const buildCompletion = (content, finish_reason = 'stop') => [
  200,
  JSON.stringify({ choices: [{ message: { content }, finish_reason }] }),
];

/** Starts a chat endpoint on loopback that sends `replies` in order, then repeats the last one. */
async function startChatEndpoint(...replies) {
  const requests = [];
  const httpServer = createServer(async (request, response) => {
    requests.push({
      url: request.url,
      key: request.headers.authorization,
      body: await text(request),
    });
    const reply = replies[requests.length - 1] ?? replies.at(-1);
    if (reply === 'disconnect') response.destroy();
    else if (reply !== 'no response') response.writeHead(reply[0]).end(reply[1]);
  });
  await new Promise((resolve) => httpServer.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void httpServer.close().closeAllConnections());
  const url = `http://127.0.0.1:${httpServer.address().port}/v1`;
  return {
    requests,
    env: { SKILLGRAPH_LLM_URL: url, SKILLGRAPH_LLM_MODEL: 'small', SKILLGRAPH_LLM_KEY: 'key-1' },
  };
}

describe('learn', () => {
  test('drafts from code, Markdown and PDF, and reports references that are not in the sources', async () => {
    const admin = await server.createTenant();
    const directory = createTemporaryDirectory({
      'README.md': 'Run `shipit release`.\nDB_PASSWORD=tr0ub4dor',
      'src/api.py': 'def upload_bundle(): pass',
      'manual.pdf': buildPdf('Pass --canary to go slowly'),
      '.env': 'TOKEN=in-the-env-file',
      'logo.png': Buffer.from([0x89, 0, 1]),
    });
    const body = 'Run `shipit release --canary --yolo`, then `upload_bundle()`.';
    const file = buildProposedSkillText('ship', body).replace(
      '---\n\n',
      'allowed-tools: Bash\n---\n\n',
    );
    const { env, requests } = await startChatEndpoint(
      buildCompletion(`Here it is:\n\`\`\`markdown\n${file}\`\`\`\nEnjoy!`),
    );
    const { code, stdout, stderr } = await admin.runCli(
      ['learn', directory, '--goal', 'ship a release', '--json'],
      { env },
    );
    expect(code, stderr).toBe(0);

    expect(requests).toMatchObject([{ url: '/v1/chat/completions', key: 'Bearer key-1' }]);
    expect(requests[0].body).toMatch(/shipit release.*--canary.*upload_bundle.*ship a release/);
    expect(requests[0].body).not.toMatch(/tr0ub4dor|in-the-env-file/);
    const proposal = JSON.parse(stdout);
    expect(proposal).toMatchObject({
      status: 'PENDING',
      origin: 'LEARNED',
      note: 'ship a release',
      content: buildProposedSkillText('ship', body),
      sources: ['README.md', 'manual.pdf', 'src/api.py'],
      findings: [{ kind: 'NOT_IN_SOURCES', line: 6, message: expect.stringContaining('"--yolo"') }],
    });
    await approveTestProposal(admin, proposal.id);
    const { skill } = await admin.executeQuery(
      '{ skill(path: "/library/proposed/ship") { origin } }',
    );
    expect(skill.origin).toBe('LEARNED');
  });

  test('explains how to configure a missing endpoint, and proposes nothing after an invalid response', async () => {
    const admin = await server.createTenant();
    const args = ['learn', createTemporaryDirectory({ 'a.md': 'Text' }), '--goal', 'anything'];
    const unconfiguredResult = await admin.runCli(args, { env: { SKILLGRAPH_LLM_URL: '' } });
    expect(unconfiguredResult).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/set SKILLGRAPH_LLM_URL/),
    });
    const invalidResponseResult = await admin.runCli(args, {
      env: (await startChatEndpoint(buildCompletion('No.'))).env,
    });
    expect(invalidResponseResult).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/error: the model did not write/),
    });
    expect((await fetchProposalQueue(admin, null)).totalCount).toBe(0);
  });

  test.each([
    [[401, '{"error":{"message":"bad key key-1"}}'], /HTTP 401; check SKILLGRAPH_LLM_KEY$/],
    [
      [400, '{"error":{"message":"too long for key-1"}}'],
      /HTTP 400 \(too long for …\); .*--budget/,
    ],
    [[302, ''], /HTTP 302/],
    [[200, '<html>'], /did not send a chat completion/],
    [[200, '{"choices":[]}'], /did not send a chat completion/],
    [[200, 'x'.repeat(5 * 2 ** 20)], /no usable response/],
    [buildCompletion(buildProposedSkillText('x'), 'length'), /truncated its response/],
    [buildCompletion('---\nname: x\ndescription: y\n---\n'), /no instructions/],
    ['disconnect', /no usable response/],
    ['no response', /timed out after 0.05 s/],
  ])('failure %# of the endpoint is reported with its cause', async (reply, message) => {
    const { env } = await startChatEndpoint(reply);
    const endpoint = parseChatEndpoint({
      ...env,
      SKILLGRAPH_LLM_TIMEOUT: reply === 'no response' ? '0.05' : '',
    });
    await expect(generateSkillDraft(endpoint, { goal: 'x', excerpts: [] })).rejects.toThrow(
      message,
    );
  });

  test('the model receives the parse error and may correct its draft once', async () => {
    const { env, requests } = await startChatEndpoint(
      buildCompletion('---\nname: x\n---\nText'),
      buildCompletion(`<think>---\na: b</think>${buildProposedSkillText('x')}`),
    );
    const draft = await generateSkillDraft(parseChatEndpoint(env), { goal: 'x', excerpts: [] });
    expect(draft).toEqual({ name: 'x', content: buildProposedSkillText('x') });
    expect(requests[1].body).toContain('the skill has no description');
  });

  test('a corrupt file is skipped with a warning, and sources without text are rejected', async () => {
    const directory = createTemporaryDirectory({
      'bad.pdf': '%PDF-1.4 junk',
      'a.md': Buffer.from('\uFEFFText', 'utf16le'),
    });
    expect(await readSourceTexts([directory])).toMatchObject({
      sources: [{ path: 'a.md', text: 'Text' }],
      diagnostics: [{ file: 'bad.pdf' }],
    });
    await expect(readSourceTexts([join(directory, 'bad.pdf')])).rejects.toThrow(
      /no text to learn from \(bad.pdf/,
    );
    await expect(readSourceTexts([join(directory, 'absent')])).rejects.toThrow(/does not exist/);
  });

  test('a connected agent can write the draft, and is checked in the same way', async () => {
    const { admin, agent } = await seedHelperAgent(server);
    const sources = [{ path: 'README.md', text: 'shipit release' }];
    const content = buildProposedSkillText('ship', '`shipit release --now`');
    const { id } = await callSkillManage(agent, {
      action: 'create',
      name: 'ship',
      content,
      sources,
    });
    expect(await fetchTestProposal(admin, id)).toMatchObject({
      origin: 'LEARNED',
      findings: [{ kind: 'NOT_IN_SOURCES' }],
    });
  });
});

test('a reviewer lists, reads, edits, approves and rejects from the command line', async () => {
  const { admin, agent } = await seedHelperAgent(server);
  const validProposal = await proposeSkillCreation(agent, 'good', 'Draft');
  const suspiciousProposal = await proposeSkillCreation(agent, 'bad', 'a\u202Eb\u001B[2J');
  const [listResult, showResult] = await Promise.all([
    admin.runCli(['proposals']),
    admin.runCli(['proposals', suspiciousProposal.id]),
  ]);
  expect(listResult.stdout).toMatch(
    new RegExp(`${validProposal.id} +pending +create +/library/proposed/good`),
  );
  expect(showResult.stdout).toContain('+a<U+202E>b<U+001B>[2J');
  expect(showResult.stdout).toContain('SKILL.md:6: invisible or direction-changing');

  const script = `const fs = require('fs'), file = process.argv[2];
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('Draft', 'Edited'));`;
  const VISUAL = `"${process.execPath}" "${join(createTemporaryDirectory({ 'edit.cjs': script }), 'edit.cjs')}"`;
  const [approveResult, rejectResult, promoteResult] = await Promise.all([
    admin.runCli(['approve', validProposal.id, '--edit'], { env: { VISUAL } }),
    admin.runCli(['reject', suspiciousProposal.id, '--reason', 'Hidden text']),
    admin.runCli(['promote']),
  ]);
  expect(approveResult.stdout).toBe(
    'Published version 1 of /library/proposed/good, which reaches /agents/helper\n',
  );
  expect((await agent.loadSkill('good')).body).toBe('Edited\n');
  expect([
    rejectResult.code,
    (await fetchTestProposal(agent, suspiciousProposal.id)).decision.reason,
  ]).toEqual([0, 'Hidden text']);
  expect(promoteResult.stdout).toMatch(/^Runs read: 0\./);
});
