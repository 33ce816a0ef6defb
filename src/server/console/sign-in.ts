import { randomBytes } from 'node:crypto';
import { ApplicationError } from '../../common/errors.ts';
import { computeSha256 } from '../../platform/hash.ts';
import type { Application } from '../application.ts';

const TTL_MS = 60 * 60_000;

interface PendingSignIn {
  codeHash: string;
  token: string;
  expiresAt: number;
}

const pendingSignIns = new WeakMap<Application, PendingSignIn>();

/**
 * Returns a single-use link that signs in with `token` on this server, and invalidates any earlier
 * link. The code is in the URL fragment, which browsers do not send, so it is never logged.
 */
export function createSignInLink(app: Application, url: string, token: string): string {
  const code = randomBytes(24).toString('base64url');
  pendingSignIns.set(app, { codeHash: computeSha256(code), token, expiresAt: Date.now() + TTL_MS });
  return `${url}/#sign-in=${code}`;
}

/** Returns the token for `code`, and invalidates `code`. */
export function redeemSignInCode(app: Application, code: string): string {
  const signIn = pendingSignIns.get(app);
  if (signIn?.codeHash !== computeSha256(code) || signIn.expiresAt <= Date.now()) {
    const hint = 'paste a token, or restart the server for a new link';
    throw new ApplicationError(
      'UNAUTHENTICATED',
      `this link has been used or has expired; ${hint}`,
    );
  }
  pendingSignIns.delete(app);
  return signIn.token;
}
