import { afterEach, expect, test, vi } from 'vitest';
import { createSignInLink } from '../../src/server/console/sign-in.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
afterEach(() => vi.useRealTimers());

const createCode = () =>
  createSignInLink(server.app, server.url, 'the-token').split('/#sign-in=')[1];

async function redeemCode(code) {
  const body = JSON.stringify({ code });
  const response = await fetch(`${server.url}/console/sign-in`, { method: 'POST', body });
  return { status: response.status, ...(await response.json()) };
}

test('exactly one of several concurrent requests redeems a link', async () => {
  const code = createCode();
  const responses = await Promise.all([code, code, code].map(redeemCode));
  expect(responses.map(({ token, status }) => token ?? status).sort()).toEqual([
    401,
    401,
    'the-token',
  ]);
});

test('an invalid code is rejected, and does not invalidate the link', async () => {
  const code = createCode();
  for (const invalidCode of ['', `${code}x`, 7, null])
    expect(await redeemCode(invalidCode)).toMatchObject({ status: 401 });
  expect(await redeemCode(code)).toEqual({ status: 200, token: 'the-token' });
});

test('a link expires after an hour', async () => {
  const code = createCode();
  vi.setSystemTime(Date.now() + 60 * 60_000);
  expect(await redeemCode(code)).toMatchObject({ status: 401 });
});

test('paths outside the console do not return its page', async () => {
  for (const path of [
    '/.well-known/oauth-protected-resource',
    '/skills',
    '/assets/none.js',
    '/assets/..%2f..%2fpackage.json',
  ]) {
    expect((await fetch(server.url + path)).status, path).toBe(404);
  }
});
