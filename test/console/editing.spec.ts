import { expect, getButton, getRegion, getTextbox, test } from './fixtures.ts';
import { updateNodeAtVersion } from './seed.ts';

const fetchSkill = async (admin, path) =>
  (
    await admin.executeQuery(
      'query ($path: String!) { skill(path: $path) { properties body version } }',
      { path },
    )
  ).skill;

test('a new skill is granted to nobody by default', async ({ page, admin }) => {
  await page.goto('/new');
  await getTextbox(page, 'Name').fill('refund-reply');
  await getTextbox(page, 'Description').fill('A draft with the name of a global skill.');
  await getButton(page, 'Save').click();
  await expect(page).toHaveURL('/skill/drafts/refund-reply');
  const { skill } = await admin.executeQuery(
    '{ skill(path: "/drafts/refund-reply") { usedBy { agents { path } steps { id } } } }',
  );
  expect(skill.usedBy).toEqual({ agents: [], steps: [] });
});

test('a new global skill is in use once saved, and matches a message', async ({ page, admin }) => {
  await page.goto('/new');
  await page.getByLabel('Folder').fill('/local/skills');
  await getTextbox(page, 'Name').fill('Gift wrapping');
  await expect(getRegion(page, 'Preview')).toContainText('The skill has no description');
  await getTextbox(page, 'Description').fill('Offer gift wrapping with a card for a present.');
  await getTextbox(page, 'Trigger').fill('wrap my order as a gift');
  await getTextbox(page, 'Preferred tools').pressSequentially('find-order, wrap');
  await getTextbox(page, 'Instructions').fill('## Steps\n\nAsk which **paper** they like.');
  await expect(getRegion(page, 'Preview').locator('strong')).toHaveText('paper');
  await expect(page.getByRole('list', { name: 'Findings' })).toBeHidden();
  await page.keyboard.press('Control+s');
  await expect(page).toHaveURL('/skill/local/skills/gift-wrapping');
  expect((await fetchSkill(admin, '/local/skills/gift-wrapping')).properties).toMatchObject({
    trigger: 'wrap my order as a gift',
    tools_preferred: ['find-order', 'wrap'],
  });

  await page.getByRole('link', { name: '/agents/support' }).click();
  await getRegion(page, 'Try a message')
    .getByRole('textbox')
    .fill('please wrap my order as a gift');
  await expect(getRegion(page, 'Try a message').getByRole('link').first()).toHaveText(
    'gift-wrapping',
  );
});

test('granting, reordering and removing change the prompt', async ({ page, admin }) => {
  await admin.createAgent('/agents/planner', {
    global_skills: false,
    skills: ['/skills/shipping-delay', '/gone'],
  });
  await page.goto('/agent/agents/planner');
  const prompt = page.getByRole('figure', { name: 'Prompt' });
  await expect(prompt).toContainText('- shipping-delay');
  await expect(prompt).not.toContainText('release-notes');
  await expect(getRegion(page, 'Excluded')).toContainText('Dangling');

  await getButton(page, 'Add').click();
  await page.keyboard.type('release');
  await page.getByRole('option', { name: 'release-notes' }).click();
  await expect(prompt).toContainText(/- shipping-delay.*- release-notes/s);
  await expect(page.getByRole('figure', { name: 'Grant graph' })).toContainText('release-notes');
  await expect(page.getByText('2 of 40')).toBeVisible();

  await getButton(page, 'Move /skills/shipping-delay down').click();
  await expect(getRegion(page, 'Skill references').getByRole('listitem').first()).toContainText(
    '/gone',
  );
  await getButton(page, 'Move /skills/shipping-delay down').click();
  await expect(prompt).toContainText(/- release-notes.*- shipping-delay/s);
  await getButton(page, 'Remove /skills/shipping-delay').click();
  await expect(prompt).not.toContainText('shipping-delay');
  await getButton(page, 'Undo').click();
  await expect(prompt).toContainText('shipping-delay');
});

test('reordering on a stale page does not restore a concurrently removed reference', async ({
  page,
  admin,
}) => {
  const skills = ['code-review', 'incident-report', 'release-notes'].map(
    (name) => `/library/engineering/${name}`,
  );
  await admin.createAgent('/agents/contested', { global_skills: false, skills });
  await page.goto('/agent/agents/contested');
  await page.getByText('3 of 40').waitFor();
  await admin.executeQuery(
    'mutation { ungrantSkill(agent: "/agents/contested", skill: "release-notes") { path } }',
  );
  await getButton(page, `Move ${skills[0]} down`).click();
  await expect(getRegion(page, 'Granted, in order').getByRole('link')).toHaveText([
    /incident-report/,
    /code-review/,
  ]);
});

test('versions are compared and restored', async ({ page, admin }) => {
  await admin.createSkill('/drafts/returns', { body: 'Accept returns for 30 days.\n' });
  await updateNodeAtVersion(admin, '/drafts/returns', 1, { body: 'Accept returns for 14 days.\n' });
  await page.goto('/skill/drafts/returns?tab=versions');
  await expect(page.locator('.diff mark')).toHaveText(['30', '14']);
  await page.getByRole('link', { name: 'Version 1' }).click();
  await getButton(page, 'Restore version 1').click();
  await expect(page.getByText('Restored version 1 as version 3')).toBeVisible();
  expect(await fetchSkill(admin, '/drafts/returns')).toMatchObject({
    version: 3,
    body: 'Accept returns for 30 days.\n',
  });
});

test('disabling lists the affected agents first, and deleting can be undone', async ({
  page,
  admin,
}) => {
  await admin.createSkill('/drafts/seasonal');
  const agent = await admin.createAgent('/agents/seasonal', { skills: ['/drafts/seasonal'] });
  await page.goto('/skill/drafts/seasonal');
  await getButton(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Disable' }).click();
  await expect(page.getByRole('dialog')).toContainText('/agents/seasonal');
  await getButton(page, 'Disable').click();
  await expect(page.getByText('Disabled', { exact: true })).toBeVisible();
  expect(await agent.loadSkill('seasonal')).toMatchObject({ reason: 'disabled' });

  await getButton(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await getButton(page, 'Delete').click();
  await expect(page).toHaveURL('/');
  expect(await fetchSkill(admin, '/drafts/seasonal')).toBeNull();
  await getButton(page, 'Undo').click();
  await expect(page.getByText('Restored /drafts/seasonal')).toBeVisible();
  expect(await fetchSkill(admin, '/drafts/seasonal')).toMatchObject({ version: 1 });
});

test('a lost connection, a reload and a conflict lose no text', async ({
  page,
  context,
  admin,
  browserLog,
}) => {
  browserLog.allow(/ERR_INTERNET_DISCONNECTED/);
  await admin.createSkill('/drafts/shared', {
    license: 'MIT',
    body: 'One\n\nTwo\n\nThree\n\nFour',
  });
  await page.goto('/edit/drafts/shared');
  await getTextbox(page, 'Instructions').press('Control+End');
  await context.setOffline(true);
  await page.keyboard.type(', mine');
  await getButton(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('The server cannot be reached');
  await context.setOffline(false);
  await page.reload();
  await expect(getTextbox(page, 'Instructions')).toContainText('Four, mine');

  await updateNodeAtVersion(admin, '/drafts/shared', 1, {
    body: 'One, theirs\n\nTwo\n\nThree\n\nFour',
  });
  await getButton(page, 'Save').click();
  await getButton(page, 'Review changes').click();
  await expect(page.getByRole('dialog')).toContainText('One, theirs');
  await getButton(page, 'Merge into my draft').click();
  await getButton(page, 'Save').click();
  await expect(page.getByText('Saved version 3')).toBeVisible();
  expect(await fetchSkill(admin, '/drafts/shared')).toMatchObject({
    properties: { license: 'MIT' },
    body: 'One, theirs\n\nTwo\n\nThree\n\nFour, mine',
  });
});

test('a skill can be edited in source mode, and a rejected save shows the error', async ({
  page,
  admin,
}) => {
  await page.goto('/new');
  await page.getByLabel('Folder').fill('/local/skills');
  await getButton(page, 'Edit source').click();
  await getTextbox(page, 'SKILL.md').fill(
    '---\nname: house-style\ndescription: Use when: pasted\n---\nText',
  );
  await expect(page.locator('.cm-lintRange')).toContainText(['description']);
  await getButton(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('/local/skills/house-style');
  await page.getByLabel('Folder').fill('/drafts');
  await getButton(page, 'Edit fields').click();
  await expect(getTextbox(page, 'Description')).toHaveValue('Use when: pasted');
  await getButton(page, 'Save').click();
  await expect(page).toHaveURL('/skill/drafts/house-style');
  expect(await fetchSkill(admin, '/drafts/house-style')).toMatchObject({ body: 'Text' });
});

test('a package’s skill is overridden, moved, and granted to a new agent', async ({
  page,
  admin,
}) => {
  await page.goto('/agents');
  await getButton(page, 'New agent').click();
  await getTextbox(page, 'Title').fill('Winter desk');
  await getButton(page, 'Create agent').click();
  await getButton(page, 'Settings').click();
  await getTextbox(page, 'System prompt').fill('It is December.');
  await getButton(page, 'Save').click();
  await expect(page.getByRole('figure', { name: 'Prompt' })).toContainText('It is December.');

  await page.goto('/skill/library/seasonal/holiday-tone');
  await getButton(page, 'Override').click();
  await getButton(page, 'Copy and edit').click();
  await getTextbox(page, 'Instructions').fill('Mention the snow.');
  await getButton(page, 'Save').click();
  await getButton(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Move' }).click();
  await getTextbox(page, 'New path').fill('/drafts/holiday-tone');
  await getButton(page, 'Move').click();
  await expect(page).toHaveURL('/skill/drafts/holiday-tone');
  await getButton(page, 'Grant').click();
  await page.getByRole('option', { name: '/agents/winter-desk' }).click();
  await expect(getRegion(page, 'Used by').getByRole('link')).toHaveText(['/agents/winter-desk']);
  const agent = await admin.issueToken({ agent: '/agents/winter-desk' });
  expect(await agent.loadSkill('holiday-tone')).toMatchObject({ body: 'Mention the snow.' });
});
