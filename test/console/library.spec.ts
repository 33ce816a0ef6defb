import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { expect, getButton, test } from './fixtures.ts';
import { buildSkillMarkdown } from './seed.ts';

const getSkillNames = (page) => page.locator('.skill-row .name');

/** Drops the file or directory at `path` on the page, imports it and returns the report dialog. */
async function importByDrop(page, path) {
  await getSkillNames(page).first().waitFor();
  const cdpSession = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  const dispatchDragEvent = (type) =>
    cdpSession.send('Input.dispatchDragEvent', { type, x: 600, y: 400, data });
  await expect(async () => {
    await dispatchDragEvent('dragEnter');
    await dispatchDragEvent('dragOver');
    expect(await page.getByText('Drop to import').isVisible()).toBe(true);
  }).toPass({ intervals: [50], timeout: 30_000 });
  await dispatchDragEvent('drop');
  await getButton(page.getByRole('dialog'), 'Import').click();
  return page.getByRole('dialog', { name: 'Import report' });
}

test('a dropped directory is imported, and the report lists the skipped files', async ({ page }, {
  outputDir,
}) => {
  const directory = join(outputDir, 'kitchen');
  const resources = {
    'soup/SKILL.md': buildSkillMarkdown('soup', 'Make soup.', 'See [the stock](notes/stock.md).'),
    'soup/notes/stock.md': 'Simmer for an hour.',
    'soup/private.txt': 'not for sharing',
    'soup/.env': 'KEY=1',
    'soup/node_modules/x/index.js': '',
    'broken/SKILL.md': 'No frontmatter.',
    '.gitignore': 'private.*',
  };
  for (const [path, text] of Object.entries(resources)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  await page.goto('/');
  const report = await importByDrop(page, directory);
  for (const expectedText of [
    '1 Created',
    '1 Skipped',
    'broken/SKILL.md:1',
    'soup/private.txt',
    'soup/.env',
    'soup/node_modules',
  ]) {
    await expect(report).toContainText(expectedText);
  }
  await getButton(report, 'Show in library').click();
  await expect(getSkillNames(page)).toHaveText(['soup']);
  await getSkillNames(page).click();
  await page.getByRole('link', { name: 'the stock' }).click();
  await expect(page.getByRole('figure')).toContainText('Simmer for an hour.');
  await expect(page.locator('.with-list li a')).toHaveText(['Definition', 'notes/stock.md']);
});

test('a dropped archive is imported, and its long list is fetched as it is scrolled', async ({
  page,
}, { outputDir }) => {
  const skillNames = Array.from({ length: 250 }, (_, index) => `item-${1000 + index}`);
  const entries = skillNames.map((name) => [
    `${name}/SKILL.md`,
    strToU8(buildSkillMarkdown(name, 'One of many.', '')),
  ]);
  mkdirSync(outputDir, { recursive: true });
  writeFileSync(join(outputDir, 'many.zip'), zipSync(Object.fromEntries(entries)));
  await page.goto('/');
  const report = await importByDrop(page, join(outputDir, 'many.zip'));
  await expect(report).toContainText('250 Created');
  await getButton(report, 'Show in library').click();

  await expect(page.getByText('250 skills')).toBeVisible();
  await expect(page.getByRole('list', { name: 'Skills' })).toHaveCSS('height', `${100 * 56}px`);
  await expect(async () => {
    await page.locator('.skill-list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
    expect(await getSkillNames(page).last().textContent()).toBe('item-1249');
  }).toPass({ intervals: [50] });
  expect(await getSkillNames(page).count()).toBeLessThan(30);
  await getSkillNames(page).last().click();
  await page.goBack();
  await expect(page.getByText('item-1249')).toBeInViewport();
});

test('a skill is found by keyboard from a prefix, and filters are in the URL', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('searchbox').waitFor();
  await page.keyboard.type('/refu');
  await expect(page.locator('[data-result-query=refu] .name').first()).toHaveText('refund-reply');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/skill/skills/refund-reply');

  await page.keyboard.press('Control+k');
  await page.keyboard.type('payroll');
  await expect(page.getByRole('option').first()).toContainText('payroll-export');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL('/skill/library/finance/payroll-export');

  await page.goto('/');
  await getButton(page, 'Folder').click();
  await page.getByRole('option', { name: '/skills' }).click();
  await expect(getSkillNames(page)).toHaveText(['house-style', 'refund-reply', 'shipping-delay']);
  await getButton(page, 'Never used').click();
  await page.reload();
  await expect(getSkillNames(page)).toHaveText(['house-style', 'shipping-delay']);
  await getButton(page, 'Origin').click();
  await page.getByRole('menuitemradio', { name: 'Promoted' }).click();
  await expect(page.getByText('No skill matches')).toBeVisible();
});

test('HTML in a skill is rendered as text', async ({ page }) => {
  await page.goto('/skill/awkward/markup');
  const article = page.getByRole('article');
  await expect(article).toContainText('<script>window.ran = true</script>');
  await expect(article).toContainText('Image: a chart · https://example.com/chart.png');
  await expect(page.getByText('<b onclick="x()">Bold</b> claims')).toBeVisible();
  await expect(article.locator('img, script')).toHaveCount(0);
  await expect(article.getByRole('link')).toHaveText(['a page']);
  await expect(article.getByRole('link')).toHaveAttribute('rel', 'noopener noreferrer');
  await expect(article.getByRole('cell', { name: 'two' })).toHaveAttribute('align', 'right');
});

test('a path with reserved URL characters survives navigation and reload', async ({
  page,
  admin,
}) => {
  await admin.createSkill('/50% #1 ?/日本語/odd-path');
  await page.goto('/?q=odd-path');
  await page.getByRole('link', { name: 'odd-path' }).click();
  await page.reload();
  await page.getByRole('link', { name: '/50% #1 ?/日本語' }).click();
  await expect(getSkillNames(page)).toHaveText(['odd-path']);
});

test('a view shows a network error and refetches on reconnect', async ({
  page,
  context,
  browserLog,
}) => {
  browserLog.allow(/ERR_INTERNET_DISCONNECTED/);
  await page.goto('/');
  await getSkillNames(page).first().waitFor();
  await context.setOffline(true);
  await page.getByRole('searchbox').fill('shipping');
  await expect(page.getByRole('alert')).toContainText('The server cannot be reached');
  await context.setOffline(false);
  await expect(getSkillNames(page).first()).toHaveText('shipping-delay');
});

test('the first load is under 250 KB', async ({ page }) => {
  await page.goto('/');
  await getSkillNames(page).first().waitFor();
  const transferredBytes = await page.evaluate(async () => {
    await document.fonts.ready;
    const resources = performance
      .getEntries()
      .filter((entry) => entry.initiatorType && entry.initiatorType !== 'fetch');
    return resources.reduce((sum, resource) => sum + resource.transferSize, 0);
  });
  expect(transferredBytes).toBeGreaterThan(50_000);
  expect(transferredBytes).toBeLessThan(250_000);
});
