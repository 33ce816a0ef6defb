import { AxeBuilder } from '@axe-core/playwright';
import { expect, getConsoleEnvironment, SIGNED_OUT_OPTIONS, test } from './fixtures.ts';
import { buildViewCases, openView } from './views.ts';

const DESKTOP_LIGHT = { colorScheme: 'light', width: 1280, height: 800 };
const MOBILE_DARK = { colorScheme: 'dark', width: 375, height: 740 };

async function checkAccessibility(page) {
  for (const { colorScheme, ...viewportSize } of [DESKTOP_LIGHT, MOBILE_DARK]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewportSize);
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ['violations'] })
      .exclude('.prose.long > :nth-child(n + 9)')
      .analyze();
    const seriousViolations = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
    expect.soft(seriousViolations, colorScheme).toEqual([]);

    const overflowingElements = await page.$$eval(
      'html, main, dialog, .page-header, .page-body',
      (elements) =>
        elements
          .filter((element) => element.scrollWidth > element.clientWidth)
          .map((element) => element.className || element.tagName),
    );
    expect.soft(overflowingElements, `${viewportSize.width} pixels`).toEqual([]);
  }
}

test.describe.configure({ mode: 'parallel' });

for (const name of Object.keys(buildViewCases({}))) {
  test(`the ${name} view is accessible, and does not overflow`, async ({ page }) => {
    await openView(page, buildViewCases(getConsoleEnvironment())[name]);
    await checkAccessibility(page);
  });
}

test.describe('signed out', () => {
  test.use(SIGNED_OUT_OPTIONS);
  test('the sign-in view is accessible, and does not overflow', async ({ page }) => {
    await openView(page, ['/', 'Sign in']);
    await checkAccessibility(page);
  });
});
