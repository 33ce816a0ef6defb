import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();

test('an admin sets up a role, a group, a user and a token from the command line', async () => {
  const admin = await server.createTenant();
  const runOrThrow = async (client, commandLine, options) => {
    const { code, stdout, stderr } = await client.runCli(commandLine.split(' '), options);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  await admin.createSkill('/team/s');
  const yaml = '\ufeff- path: /team/**\r\n  operations: [read]\r\n  except_fields: [body]\r\n';
  const input = Buffer.from(yaml, 'utf16le');
  await runOrThrow(admin, 'role set team --permissions -', { input });
  await runOrThrow(admin, 'group set staff --role team');
  await runOrThrow(admin, 'user create a/b --group staff');
  const user = admin.withToken(await runOrThrow(admin, 'token create --user a/b --expires 30d'));

  const [whoamiOutput, whyOutput, auditOutput, tokensJson, unknownRoleResult, userList] =
    await Promise.all([
      runOrThrow(user, 'whoami'),
      runOrThrow(admin, 'why /team/s --user a/b'),
      runOrThrow(admin, 'audit /team/s'),
      runOrThrow(user, 'token list --json'),
      admin.runCli(['user', 'set', 'a/b', '--role', 'editr']),
      runOrThrow(admin, 'user list'),
    ]);
  expect(whoamiOutput).toMatch(/actor +a\/b\n.*\nroles +team\n/);
  expect(whyOutput).toMatch(/^a\/b may read \/team\/s: allowed by team\n\nHidden fields: body\n/);
  expect(auditOutput).toMatch(/^\S+ +admin-token +create +\/team\/s v1$/);
  expect(userList).toMatch(/^USER +ROLES +GROUPS +EMAIL\na\/b +staff$/);
  expect(unknownRoleResult).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('there is no role "editr"'),
  });

  await runOrThrow(admin, `token revoke ${JSON.parse(tokensJson)[0].id}`);
  expect((await user.postGraphql('{ __typename }')).status).toBe(401);
});

test('a negation that YAML would parse as a tag is rejected', async () => {
  const admin = await server.createTenant();
  const input = '- path: /**\n  operations: [read]\n  condition: ! has(node.secret)\n';
  const { code, stderr } = await admin.runCli(['role', 'set', 'r', '--permissions', '-'], {
    input,
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining('starts with "!" needs quotes')]);
});
