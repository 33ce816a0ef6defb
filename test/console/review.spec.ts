import {
  expect,
  getButton,
  getConsoleEnvironment,
  getRegion,
  getTextbox,
  test,
} from './fixtures.ts';
import { buildSkillMarkdown, proposeSkill } from './seed.ts';

test('a proposal is read, edited and accepted, and only then loads', async ({ page, admin }) => {
  const agent = await admin.createAgent('/agents/author', { manage_skills: true });
  await proposeSkill(agent, 'swap-size', 'Send the new size\u202e at once.');
  await page.goto('/proposals');
  await page.getByRole('link', { name: 'Add swap-size' }).click();
  await expect(getRegion(page, 'Changes')).toContainText('Send the new sizeU+202E at once.');
  await expect(getRegion(page, 'Findings')).toContainText('SKILL.md:6');
  await expect(getRegion(page, 'Affected agents')).toContainText('/agents/author');
  expect(await agent.loadSkill('swap-size')).toMatchObject({ success: false });

  await getButton(page, 'Edit').click();
  await getTextbox(page, 'SKILL.md').fill(
    buildSkillMarkdown('swap-size', 'Swap a size.', 'Wait for the return.'),
  );
  await getButton(page, 'Accept').click();
  await getButton(page.getByRole('dialog'), 'Accept').click();
  await expect(page.getByText('Accepted with edits')).toBeVisible();
  expect(await agent.loadSkill('swap-size')).toMatchObject({ body: 'Wait for the return.\n' });
});

test('a rejected proposal keeps its reason', async ({ page, admin }) => {
  const agent = await admin.createAgent('/agents/eager', { manage_skills: true });
  await page.goto(`/proposals/${await proposeSkill(agent, 'swap-colour', 'Always say yes.')}`);
  await getButton(page, 'Reject').click();
  await getTextbox(page, 'Reason').fill('Too generous');
  await getButton(page.getByRole('dialog'), 'Reject').click();
  await expect(page.getByText(/Rejected by .*: Too generous/)).toBeVisible();
  await expect(getButton(page, 'Accept')).toBeHidden();
});

test('a run shows what was listed, loaded and rejected, at which version', async ({ page }) => {
  await page.goto('/runs?agent=/agents/support');
  await expect(getRegion(page, 'Usage over time')).toContainText('1 skill use');
  await page
    .getByRole('row', { name: 'I want a refund' })
    .getByRole('link', { name: 'View context' })
    .click();
  await expect(page).toHaveURL(`/runs/${getConsoleEnvironment().runId}`);
  await expect(getRegion(page, 'Listed in the index')).toContainText('lost-parcel v2');
  await expect(getRegion(page, 'Events').getByRole('listitem')).toHaveText([
    /Loaded.*refund-reply v1/,
    /Rejected.*code-review/,
  ]);
});

test('the explorer runs an operation and shows the schema', async ({ page }) => {
  await page.goto('/explorer');
  await getTextbox(page, 'Operation').fill(
    'query ($path: String!) { skill(path: $path) { name } }',
  );
  await getTextbox(page, 'Variables').fill('{"path": "/skills/refund-reply"}');
  await page.keyboard.press('Control+Enter');
  await expect(page.getByRole('figure', { name: 'Response' })).toContainText(
    '"name": "refund-reply"',
  );
  await getButton(page, 'Schema').click();
  await page.getByRole('link', { name: 'Grant', exact: true }).click();
  await expect(page.getByText('danglingTools')).toBeVisible();
});
