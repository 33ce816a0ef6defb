import { test as base, expect } from '@playwright/test';
import { ADMIN_TOKEN, createTestClient } from '../support/test-client.ts';

export { expect };

export const getConsoleEnvironment = () => JSON.parse(process.env.CONSOLE_UNDER_TEST);

export const test = base.extend({
  baseURL: ({ browserName: _ }, use) => use(getConsoleEnvironment().url),
  admin: ({ baseURL }, use) =>
    use(
      createTestClient({
        url: baseURL,
        tenant: getConsoleEnvironment().tenant,
        token: ADMIN_TOKEN,
      }),
    ),

  /** Signs in as the admin, unless a test uses `SIGNED_OUT_OPTIONS`. */
  storageState: ({ baseURL }, use) => {
    const storageEntries = {
      'skillgraph.token': ADMIN_TOKEN,
      'skillgraph.tenant': getConsoleEnvironment().tenant,
    };
    const localStorage = Object.entries(storageEntries).map(([name, value]) => ({ name, value }));
    return use({ cookies: [], origins: [{ origin: baseURL, localStorage }] });
  },

  /**
   * Fails a test in which the browser logs an error or requests another origin. A test that
   * expects an error calls `browserLog.allow(pattern)`.
   */
  browserLog: [
    async ({ page, baseURL }, use) => {
      const errors = [];
      const allowedPatterns = [];
      page.on('pageerror', (error) => errors.push(error.message));
      page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
      page.on(
        'request',
        (request) => request.url().includes(baseURL) || errors.push(request.url()),
      );
      await use({ allow: (pattern) => allowedPatterns.push(pattern) });
      expect(
        errors.filter((error) => !allowedPatterns.some((pattern) => pattern.test(error))),
      ).toEqual([]);
    },
    { auto: true },
  ],
});

export const SIGNED_OUT_OPTIONS = { storageState: { cookies: [], origins: [] } };

export const getButton = (scope, name) => scope.getByRole('button', { name, exact: true });
export const getRegion = (page, name) => page.getByRole('region', { name });
export const getTextbox = (scope, name) => scope.getByRole('textbox', { name, exact: true });

export async function signIn(page, token) {
  await page.getByLabel('Token', { exact: true }).fill(token);
  await getButton(page, 'Sign in').click();
}
