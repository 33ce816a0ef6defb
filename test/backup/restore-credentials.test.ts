import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { BACKUP_LABELS } from '../../src/formats/backup-format.ts';
import { deleteTenantRecords } from '../../src/storage/repositories/backup-repository.ts';
import { writeFileTree } from '../support/file-trees.ts';
import { useServer } from '../support/server.ts';

const server = useServer();

const ALL_ACCEPTED = { token: 200, feed: 200, run: 200 };
const ALL_REJECTED = { token: 401, feed: 404, run: 401 };

async function getHttpStatus(client) {
  return (await client.postGraphql('{ viewer { actor } }')).status;
}

/** Creates a tenant with a token, a feed, a run that the admin token started, and a revoked token. */
async function createTenantWithCredentials() {
  const admin = await server.createTenant();
  await admin.createSkill('/skills/a');
  const agent = await admin.createAgent('/agents/a');
  const revokedClient = await admin.issueToken({ agent: '/agents/a' });
  const { publishFeed, startRun } = await admin.executeQuery(`mutation {
    revokeToken(id: "${revokedClient.tokenId}") { id }
    publishFeed(input: { agent: "/agents/a" }) { path feed { id } }
    startRun(input: { agent: "/agents/a" }) { id token }
  }`);
  const feedUrl = `${admin.url}${publishFeed.path}/.well-known/agent-skills/index.json`;
  const getStatuses = async () => ({
    token: await getHttpStatus(agent),
    feed: (await fetch(feedUrl)).status,
    run: await getHttpStatus(admin.withToken(startRun.token)),
  });
  return {
    admin,
    agent,
    revokedClient,
    feedId: publishFeed.feed.id,
    runId: startRun.id,
    getStatuses,
  };
}

async function backUpAndRestore(admin, flags = []) {
  const response = await fetch(`${admin.url}/backup?only=${admin.tenant}`, {
    headers: admin.headers,
  });
  const file = join(writeFileTree({ 'backup.gz': gzipSync(await response.text()) }), 'backup.gz');
  const caller = await admin.authenticateCaller();
  for (const label of ['Node', ...BACKUP_LABELS]) await deleteTenantRecords(caller, label);
  const text = 'MATCH (r:Revision {tenant: $tenant}) SET r.epoch = "lost"';
  await caller.runStatement({ name: 'reset', text });
  return admin.runCli(['restore', file, ...flags]);
}

test('restore suspends tokens, feeds and run tokens until they are resumed', async () => {
  const { admin, agent, revokedClient, feedId, runId, getStatuses } =
    await createTenantWithCredentials();
  expect(await getStatuses()).toEqual(ALL_ACCEPTED);
  const { stdout } = await backUpAndRestore(admin);
  expect(await getStatuses()).toEqual(ALL_REJECTED);
  expect(stdout).toMatch('3 credentials suspended');
  const query = '{ viewer { actor } }';
  expect(await agent.postGraphql(query)).toEqual(await revokedClient.postGraphql(query));
  expect(await admin.executeQuery('{ tokens { nodes { status } } feeds { status } }')).toEqual({
    tokens: { nodes: [{ status: 'REVOKED' }, { status: 'SUSPENDED' }] },
    feeds: [{ status: 'SUSPENDED' }],
  });
  const suspendedCredentials = JSON.parse(
    (await admin.runCli(['credentials', 'suspended', '--json'])).stdout,
  );
  expect(suspendedCredentials.map(({ id }) => id)).toEqual([agent.tokenId, feedId, runId]);

  const rejectedResult = await admin.runCli([
    'credentials',
    'resume',
    feedId,
    revokedClient.tokenId,
  ]);
  expect(rejectedResult).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(revokedClient.tokenId),
  });
  expect((await admin.runCli(['credentials', 'resume'])).code).toBe(1);
  expect(await getStatuses()).toEqual(ALL_REJECTED);

  await admin.runCli(['credentials', 'resume', feedId]);
  expect(await getStatuses()).toEqual({ ...ALL_REJECTED, feed: 200 });
  await admin.runCli(['credentials', 'resume', '--all']);
  expect(await getStatuses()).toEqual(ALL_ACCEPTED);
  expect(await getHttpStatus(revokedClient)).toBe(401);
  const { auditEvents } = await admin.executeQuery(
    '{ auditEvents(first: 4) { nodes { action } } }',
  );
  expect(auditEvents.nodes.map(({ action }) => action)).toEqual([
    'run.resume',
    'token.resume',
    'feed.resume',
    'tenant.restore',
  ]);
});

test('--with-tokens restores working credentials, and --no-tokens none that can be resumed', async () => {
  const { admin, revokedClient, getStatuses } = await createTenantWithCredentials();
  await backUpAndRestore(admin, ['--with-tokens']);
  expect(await getStatuses()).toEqual(ALL_ACCEPTED);
  expect(await getHttpStatus(revokedClient)).toBe(401);

  await backUpAndRestore(admin, ['--no-tokens']);
  await admin.runCli(['credentials', 'resume', '--all']);
  expect(await getStatuses()).toEqual(ALL_REJECTED);
  const conflictingResult = await backUpAndRestore(admin, ['--no-tokens', '--with-tokens']);
  expect(conflictingResult.stderr).toMatch('--with-tokens cannot be combined with --no-tokens');
});

test("an admin suspends every credential of one tenant except the caller's own", async () => {
  const { admin, getStatuses } = await createTenantWithCredentials();
  const otherTenant = await createTenantWithCredentials();
  const tenantAdmin = await admin.createUser('tenant-admin', { roles: ['admin'] });
  const editor = await admin.createUser('editor', { roles: ['editor'] });
  for (const operation of [
    'mutation { suspendCredentials { id } }',
    'mutation { resumeCredentials(all: true) { id } }',
    '{ suspendedCredentials { id } }',
  ]) {
    await expect(editor.executeQuery(operation)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  }
  expect(await getStatuses()).toEqual(ALL_ACCEPTED);
  const { stdout } = await tenantAdmin.runCli(['credentials', 'suspend', '--all-tenants']);
  expect(stdout).toBe('Suspended 4 credentials\n');
  expect(await getStatuses()).toEqual(ALL_REJECTED);
  expect([await getHttpStatus(tenantAdmin), await getHttpStatus(editor)]).toEqual([200, 401]);
  expect(await otherTenant.getStatuses()).toEqual(ALL_ACCEPTED);
});

test('revoking a suspended token also revokes the suspended tokens derived from it', async () => {
  const admin = await server.createTenant();
  const parent = await admin.createUser('ada', { roles: ['viewer'] });
  const child = await parent.issueToken({ user: 'ada' });
  const { resumeCredentials } = await admin.executeQuery(`mutation {
    suspendCredentials { id }
    revokeToken(id: "${parent.tokenId}") { id }
    resumeCredentials(all: true) { id }
  }`);
  expect(resumeCredentials).toEqual([]);
  expect(await getHttpStatus(child)).toBe(401);
});
