import {
  expect,
  getButton,
  getConsoleEnvironment,
  getTextbox,
  SIGNED_OUT_OPTIONS,
  signIn,
  test,
} from './fixtures.ts';

test.describe('signed out', () => {
  test.use(SIGNED_OUT_OPTIONS);

  test('the sign-in link works once and is removed from the URL', async ({ page, browserLog }) => {
    browserLog.allow(/401/);
    await page.goto(getConsoleEnvironment().link);
    await expect(page.getByRole('heading', { name: 'Library' })).toBeVisible();
    await expect(page).toHaveURL('/');
    await page.getByTitle('Account').click();
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await page.goto(getConsoleEnvironment().link);
    await expect(page.getByText(/link.* used.* expired/)).toBeVisible();
  });

  test('a restricted user sees only readable skills and permitted controls', async ({
    page,
    admin,
    browserLog,
  }) => {
    browserLog.allow(/401/);
    await admin.createRole('engineering', [
      { path: '/library/engineering/**', operations: ['read'] },
    ]);
    const user = await admin.createUser('engineer', { roles: ['engineering'] });
    await page.goto('/');
    await signIn(page, 'invalid');
    await expect(page.getByRole('alert')).toContainText(/token/);
    await signIn(page, user.token);

    await expect(page.locator('.skill-row .name')).toHaveText([
      'code-review',
      'incident-report',
      'release-notes',
    ]);
    await expect(page.locator('.page-header').locator('a, button')).toHaveCount(0);
    await page.getByRole('searchbox').fill('refund');
    await expect(page.getByText('No skill matches')).toBeVisible();
    await page.goto('/skill/library/engineering/code-review');
    await expect(page.getByText('No agent that you can see has it')).toBeVisible();
    await expect(page.locator('.page-header').locator('a, button')).toHaveText(['Library']);
    await page.goto('/skill/skills/refund-reply');
    await expect(page.getByText('There is no such skill')).toBeVisible();
    await page.getByRole('link', { name: 'Access' }).click();
    await expect(page.getByRole('navigation', { name: 'Access' }).getByRole('link')).toHaveText([
      'Tokens',
      'Audit log',
    ]);
  });

  test('a session that expires during editing preserves the draft', async ({
    page,
    admin,
    browserLog,
  }) => {
    browserLog.allow(/401/);
    await admin.createSkill('/drafts/interrupted');
    const user = await admin.createUser('writer', { roles: ['editor'] });
    await page.goto('/edit/drafts/interrupted');
    await signIn(page, user.token);
    await getTextbox(page, 'Instructions').fill('Typed before the token was revoked.');
    await admin.executeQuery('mutation ($id: ID!) { revokeToken(id: $id) { id } }', {
      id: user.tokenId,
    });
    await getTextbox(page, 'Instructions').press('!');

    await expect(page.getByRole('dialog', { name: 'Your session has expired' })).toBeVisible();
    await signIn(page, (await admin.issueToken({ user: 'writer' })).token);
    await getButton(page, 'Save').click();
    await expect(page.getByRole('article')).toHaveText('Typed before the token was revoked.!');
  });
});

test('a token works until it is revoked, and the audit log has both events', async ({
  page,
  admin,
}) => {
  await page.goto('/access');
  await getButton(page, 'New token').click();
  await page.getByLabel('For', { exact: true }).selectOption('/agents/engineer');
  await getTextbox(page, 'Label').fill('Build server');
  await getButton(page, 'Issue token').click();
  const agent = admin.withToken(await page.getByText(/^sg_/).textContent());
  expect(await agent.loadSkill('code-review')).toMatchObject({ success: true });
  await getButton(page, 'Done').click();

  const row = page.getByRole('row', { name: 'Build server' });
  await getButton(row, 'Revoke').click();
  await getButton(page.getByRole('dialog'), 'Revoke').click();
  await expect(row).toContainText('Revoked');
  await expect(agent.loadSkill('code-review')).rejects.toMatchObject({ code: 'UNAUTHENTICATED' });

  await page.getByRole('link', { name: 'Audit log' }).click();
  await getTextbox(page, 'Action').fill('token');
  await expect(page.getByRole('row', { name: 'for agent /agents/engineer' })).toHaveText([
    /token\.revoke/,
    /token\.create/,
  ]);
});

test('an admin creates a user and checks their read and update access', async ({ page }) => {
  await page.goto('/access/users');
  await getButton(page, 'New user').click();
  await getTextbox(page, 'User id').fill('newcomer');
  await getButton(page, 'Save').click();
  await expect(page.getByRole('row', { name: 'newcomer' })).toContainText('viewer');

  await page.getByRole('link', { name: 'Check access' }).click();
  await page.getByLabel('Who').selectOption('newcomer');
  await getTextbox(page, 'Path').fill('/skills/refund-reply');
  await expect(page.getByText('Allowed:')).toBeVisible();
  await page.getByLabel('Operation').selectOption('Update');
  await expect(page.getByText('Denied:')).toBeVisible();
});
