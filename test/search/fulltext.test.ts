import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { useServer } from '../support/server.ts';
import {
  createReadOnlyUser,
  EDGE_CASE_TEXTS,
  fetchMatchedSkillNames,
  fetchSearchHitNames,
  fetchSearchHits,
  fetchSearchStatus,
  fetchSkillMatches,
  seedFillerSkills,
  seedNodes,
  seedSupportSkills,
  updateLatestSkillVersion,
} from './support.ts';

const server = useServer();

describe.each([
  ['scored exhaustively', 0],
  ['queried through the index', 100],
])('full-text search in a library that is %s', (_, fillerCount) => {
  let admin;
  beforeAll(async () => {
    admin = await server.createTenant();
    await seedSupportSkills(admin);
    await seedFillerSkills(admin, fillerCount);
    await seedNodes(admin, [
      ['/more/forecast-ko', { description: '오늘의 날씨를 알려 줍니다' }],
      ['/more/forecast-ja', { description: '明日の天気予報を調べます' }],
      ['/more/invoice-zh', { description: '帮助用户开具电子发票并发送邮件' }],
      ['/more/triggered', { description: 'One', trigger: 'a zeppelin is sighted' }],
      ['/more/hinted', { description: 'Two', when_to_use: 'after an avalanche' }],
      ['/more/how-to', { description: 'Three' }],
      ['/more/about-it', { description: 'Four' }],
      [
        '/more/refund-reply-audit',
        { description: 'Refund reply: audit each refund reply' },
        'refund reply '.repeat(9),
      ],
    ]);
  });

  it.each([
    ['apologising', 'shipping-delay'],
    ['sequential scans', 'sql-tuning'],
    ['zeppelins', 'triggered'],
    ['avalanche', 'hinted'],
    ['nonesuch screenshot', 'bug-report'],
    ['날씨', 'forecast-ko'],
    ['天気', 'forecast-ja'],
    ['我想要发票', 'invoice-zh'],
    ['refund-reply', 'refund-reply'],
    ['Refund Reply', 'refund-reply'],
    ['about-it', 'about-it'],
    ['textName:* AND (screenshot~ OR "', 'bug-report'],
  ])('finds %j first in %s', async (query, name) => {
    expect((await fetchSearchHitNames(admin, query))[0]).toBe(name);
  });

  it('scores relative to the best hit, and returns a snippet with the terms', async () => {
    const [firstHit, secondHit] = await fetchSearchHits(admin, 'thirty days original card');
    expect(firstHit).toMatchObject({ score: 1, snippet: expect.stringContaining('original card') });
    expect(secondHit.score).toBeLessThan(1);
  });

  it('returns no hits for text without terms', async () => {
    for (const text of EDGE_CASE_TEXTS) expect(await fetchSearchHitNames(admin, text)).toEqual([]);
  });

  it('accepts a query of 100 KB with thousands of different words', async () => {
    const noise = Array.from({ length: 14_000 }, (_, index) => `zq${index}x`).join(' ');
    expect(await fetchSearchHitNames(admin, `${noise} screenshot`)).toEqual(['bug-report']);
  });

  it('completes the last word only if prefix is true', async () => {
    expect(await fetchSearchHitNames(admin, 'passw')).toEqual([]);
    expect(await fetchSearchHitNames(admin, 'passw', { prefix: true })).toEqual(['password-reset']);
  });

  it('filters before it limits', async () => {
    expect(await fetchSearchHitNames(admin, 'refund', { under: '/desk', first: 1 })).toEqual([
      'refund-reply',
    ]);
    expect(await fetchSearchHitNames(admin, 'refund', { under: '/more', first: 1 })).toEqual([
      'refund-reply-audit',
    ]);
    expect(await fetchSearchHitNames(admin, 'refund', { used: true })).toEqual([]);
    expect(await fetchSearchHitNames(admin, 'refund', { used: false })).toHaveLength(2);
    expect(await fetchSearchHitNames(admin, 'refund', { enabled: false })).toEqual([]);
    expect(await fetchSearchHitNames(admin, 'refund', { origin: 'LEARNED' })).toEqual([]);
  });

  it('never returns a skill as it was before an edit, a move or a deletion', async () => {
    await admin.createSkill('/more/moving', { description: 'Feed the quokka' });
    expect(await fetchSearchHitNames(admin, 'quokka')).toEqual(['moving']);
    await updateLatestSkillVersion(admin, '/more/moving', {
      properties: { description: 'Feed the wombat' },
    });
    expect(await fetchSearchHitNames(admin, 'quokka')).toEqual([]);
    await admin.executeQuery(
      'mutation { moveNode(path: "/more/moving", to: "/far/moving") { path } }',
    );
    expect(await fetchSearchHits(admin, 'wombat')).toMatchObject([
      { skill: { path: '/far/moving' } },
    ]);
    await admin.executeQuery('mutation { deleteNode(path: "/far/moving") { count } }');
    expect(await fetchSearchHitNames(admin, 'wombat')).toEqual([]);
  });

  it('matches and quotes no field that is hidden from the caller', async () => {
    const user = await createReadOnlyUser(
      admin,
      'partial',
      { path: '/filler/**' },
      { path: '/desk/**', except_fields: ['body'] },
      { path: '/more/**', except_fields: ['trigger'] },
    );
    expect(await fetchSearchHitNames(user, 'screenshot zeppelin')).toEqual([]);
    expect(await fetchSearchHitNames(user, 'avalanche')).toEqual(['hinted']);
    expect(await fetchSearchHits(user, 'defect screenshot')).toMatchObject([
      { snippet: 'Collect the steps to reproduce a software defect and file a ticket.' },
    ]);
  });

  it('returns no skill of another tenant', async () => {
    expect(await fetchSearchHitNames(await server.createTenant(), 'refund')).toEqual([]);
  });

  it('rejects a value of first above the limit', async () => {
    await expect(fetchSearchHitNames(admin, 'refund', { first: 101 })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
    });
  });
});

it('finds the few readable skills that rank below hundreds of hidden ones', async () => {
  const admin = await server.createTenant();
  await seedFillerSkills(admin, 500, { parentPath: '/secret', body: 'pelican pelican pelican' });
  await seedFillerSkills(admin, 510, { parentPath: '/many' });
  await seedFillerSkills(admin, 110, { parentPath: '/some' });
  const body = `pelican ${'sand '.repeat(50)}`;
  await seedNodes(
    admin,
    ['many', 'some', 'few'].map((name) => [
      `/${name}/among-${name}`,
      { description: 'Bird' },
      body,
    ]),
  );
  // The first query has only the rare terms, and returns fewer hits than requested.
  expect(await fetchSearchHitNames(admin, 'sand nonesuch filler')).toHaveLength(10);
  for (const name of ['many', 'some', 'few']) {
    const user = await createReadOnlyUser(admin, name, { path: `/${name}/**` });
    expect(await fetchSearchHits(user, 'pelican')).toMatchObject([
      { score: 1, skill: { name: `among-${name}` } },
    ]);
  }
});

describe('without a model', () => {
  let admin;
  let agent;
  beforeAll(async () => {
    admin = await server.createTenant();
    await seedSupportSkills(admin);
    agent = await admin.createAgent('/agents/a', {
      skills: ['/desk/refund-reply', '/desk/bug-report'],
    });
  });

  it('the status gives the reason, and a semantic search falls back to full-text search', async () => {
    expect(await fetchSearchStatus(admin)).toMatchObject({
      semantic: false,
      reason: expect.stringContaining('unset SKILLGRAPH_EMBEDDING_MODEL'),
      pendingEmbeddings: 0,
    });
    expect(await fetchSearchHitNames(admin, 'screenshot', { mode: 'SEMANTIC' })).toEqual([
      'bug-report',
    ]);
  });

  it('an agent searches and matches within its grant', async () => {
    expect(await fetchSearchHitNames(agent, 'refund invoice')).toEqual(['refund-reply']);
    expect(await fetchMatchedSkillNames(agent, 'I want a refund')).toEqual(['refund-reply']);
    expect(await fetchMatchedSkillNames(agent, 'send a copy of my invoice')).toEqual([]);
    expect(
      await fetchMatchedSkillNames(agent, 'invoice copy', { among: ['/desk/invoice-copy'] }),
    ).toEqual([]);
  });

  it('a user can match only for an agent that they may read', async () => {
    const request = ['I want a refund', { agent: '/agents/a' }];
    expect(await fetchMatchedSkillNames(admin, ...request)).toEqual(['refund-reply']);
    expect(
      await fetchMatchedSkillNames(
        await createReadOnlyUser(admin, 'u', { path: '/desk/**' }),
        ...request,
      ),
    ).toEqual([]);
    expect(await fetchMatchedSkillNames(admin, 'I want a refund')).toEqual([]);
    await expect(fetchSkillMatches(agent, 'x', { threshold: 2 })).rejects.toMatchObject({
      code: 'BAD_INPUT',
    });
  });

  it('the commands search, match and evaluate', async () => {
    const directory = await mkdtemp(join(tmpdir(), 'skillgraph-eval-'));
    onTestFinished(() => rm(directory, { recursive: true }));
    const lines = [
      { query: 'slow database query', relevant: ['sql-tuning'] },
      { query: 'refund', relevant: ['/desk/invoice-copy'] },
      { query: 'tell me a joke', relevant: [] },
    ];
    await writeFile(
      join(directory, 'q.jsonl'),
      lines.map((line) => JSON.stringify(line)).join('\n'),
    );
    const [search, match, evaluation, missingFileResult] = await Promise.all([
      admin.runCli(['search', 'execution', 'plan', '--first', '1']),
      admin.runCli(['match', '/agents/a', 'I want a refund', '--json']),
      admin.runCli(['eval', join(directory, 'q.jsonl')]),
      admin.runCli(['eval', join(directory, 'absent.jsonl')]),
    ]);
    expect(search.stdout).toMatch(/^1\.00 {2}\/desk\/sql-tuning {2}Read the execution plan.*\n$/);
    expect(JSON.parse(match.stdout)).toMatchObject([{ skill: { name: 'refund-reply' } }]);
    expect(evaluation.stdout).toMatch(/all +2 +50\.0 +50\.0/);
    expect(evaluation.stdout).toContain('kept 50%, declined 50%, silent off topic 100%');
    expect(evaluation.stdout).toContain('top result  /desk/refund-reply');
    expect(missingFileResult).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('check the path'),
    });
  });
});
