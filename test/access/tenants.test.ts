import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';
import { allocateTenantName } from '../support/tenants.ts';
import { createTestClient } from '../support/test-client.ts';

const server = useServer();
const TENANT_CONTENT_QUERY = `{
  skills(under: "/library") { totalCount nodes { path body content versions { body } usedBy { agents { path } } } }
  searchSkills(query: "alpha omega", mode: FULLTEXT) { snippet skill { path } }
  deletedNodes { path }
  users { nodes { userId } }
  tenants { name }
  tokens { nodes { holder } }
  auditEvents(first: 100) { nodes { path } }
}`;

test('two tenants with identical paths and files see nothing of each other', async () => {
  // One tenant name is a prefix of the other, and so are their storage keys.
  const adminA = await server.createTenant();
  const adminB = await server.createTenant(`${adminA.tenant}-b`);
  const seedTenant = async (admin, word) => {
    await admin.createSkill('/library/same', { body: 'The same bytes' });
    await admin.createSkill('/library/own', { body: `Only ${word}` });
    await admin.createSkill(`/library/${word}`);
    await admin.executeQuery(`mutation { deleteNode(path: "/library/${word}") { count } }`);
    const agent = await admin.createAgent('/agents/a', { skills: ['/library'] });
    return { agent, tenantAdmin: await admin.createUser(word, { roles: ['admin'] }) };
  };
  const [clientsA, clientsB] = await Promise.all([
    seedTenant(adminA, 'alpha'),
    seedTenant(adminB, 'omega'),
  ]);

  const [contentA, contentB] = [
    await clientsA.tenantAdmin.executeQuery(TENANT_CONTENT_QUERY),
    await clientsB.tenantAdmin.executeQuery(TENANT_CONTENT_QUERY),
  ];
  expect([contentA.skills.totalCount, contentA.searchSkills.length]).toEqual([2, 1]);
  expect(JSON.stringify(contentA)).not.toMatch(/omega|-b"/);
  expect(JSON.stringify(contentB)).not.toMatch(/alpha/);
  expect([
    (await clientsA.agent.loadSkill('own')).body,
    (await clientsB.agent.loadSkill('own')).body,
  ]).toEqual(['Only alpha', 'Only omega']);

  await adminA.executeQuery('mutation { deleteNode(path: "/library") { count } }');
  expect((await clientsA.agent.loadSkill('same')).success).toBe(false);
  expect(await clientsB.tenantAdmin.executeQuery(TENANT_CONTENT_QUERY)).toEqual(contentB);

  const revoke = clientsA.tenantAdmin.executeQuery(
    `mutation { revokeToken(id: "${clientsB.agent.tokenId}") { id } }`,
  );
  await expect(revoke).rejects.toMatchObject({ code: 'NOT_FOUND' });
  const tokenWithOtherTenant = clientsA.tenantAdmin.token.replace(adminA.tenant, adminB.tenant);
  expect((await adminB.withToken(tokenWithOtherTenant).postGraphql('{ __typename }')).status).toBe(
    401,
  );
  const postWithTenantHeader = (tenant) =>
    createTestClient({ url: server.url, tenant, token: clientsA.tenantAdmin.token }).postGraphql(
      '{ __typename }',
    );
  expect((await postWithTenantHeader(adminB.tenant)).status).toBe(403);
  expect(await postWithTenantHeader('no-such-tenant')).toEqual(
    await postWithTenantHeader(adminB.tenant),
  );
});

test("only the installation's admin token creates tenants", async () => {
  const admin = await server.createTenant();
  const tenantAdmin = await admin.createUser('deputy', { roles: ['admin'] });
  const createTenant = (client, name) =>
    client.executeQuery(`mutation { createTenant(name: "${name}") { name } }`);
  const name = await allocateTenantName(server.app.database);
  await expect(createTenant(tenantAdmin, name)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect(await createTenant(admin, name)).toEqual({ createTenant: { name } });
  await expect(createTenant(admin, name)).rejects.toMatchObject({ code: 'CONFLICT' });
  await expect(createTenant(admin, 'a|b')).rejects.toThrow('not a valid tenant name');
  expect((await admin.executeQuery('{ tenants { name } }')).tenants).toContainEqual({ name });
});

test('max_active_skills applies to creating and to enabling', async () => {
  const admin = await server.createTenant();
  const setEnabled = (enabled) =>
    admin.executeQuery(`mutation { setSkillEnabled(path: "/a", enabled: ${enabled}) { id } }`);
  await admin.executeQuery('mutation { setMaxActiveSkills(limit: 2) { name } }');
  await admin.createSkill('/a');
  const concurrentResults = await Promise.allSettled([
    admin.createSkill('/b'),
    admin.createSkill('/c'),
  ]);
  expect(concurrentResults.map(({ reason }) => reason?.code).sort()).toEqual([
    'LIMIT_EXCEEDED',
    undefined,
  ]);
  await setEnabled(false);
  await admin.createSkill('/d');
  await expect(setEnabled(true)).rejects.toThrow('limit of 2 active skills');
  await admin.executeQuery('mutation { setMaxActiveSkills(limit: null) { name } }');
  await setEnabled(true);
});
