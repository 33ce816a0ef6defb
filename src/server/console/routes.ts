import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { z } from 'zod';
import { ApplicationError } from '../../common/errors.ts';
import type { Application } from '../application.ts';
import { sendError } from '../error-response.ts';
import { type Route, readJsonBody, sendJson } from '../route.ts';
import { redeemSignInCode } from './sign-in.ts';

const CONSOLE_BUILD_URL = new URL('../../../dist/console/', import.meta.url);

/**
 * The first segments of the console's URLs. Other paths get 404, which discovery clients rely on.
 */
const CONSOLE_PATH_PATTERN = /^\/($|(skill|new|edit|agents?|proposals|runs|access|explorer)(\/|$))/;

const signInSchema = z.object({ code: z.string() }).catch({ code: '' });

export function createConsoleRoutes(app: Application): Route[] {
  const sendAsset = sirv(fileURLToPath(CONSOLE_BUILD_URL), {
    // Looks up files on each request, so that the server also starts if the console is not built.
    dev: true,
    gzip: true,
    setHeaders(response) {
      // An asset's name contains a hash of its content.
      response.setHeader('cache-control', 'public, max-age=31536000, immutable');
      response.setHeader('x-content-type-options', 'nosniff');
    },
    onNoMatch: (_, response) =>
      sendError(
        response,
        new ApplicationError('NOT_FOUND', 'the console has no such file; reload the page'),
      ),
  });
  return [
    {
      name: 'console/sign-in',
      path: '/console/sign-in',
      methods: ['POST'],
      async handle(request, response) {
        const { code } = signInSchema.parse(await readJsonBody(request, 1024));
        const token = await app.authenticationLimiter.authenticate(
          request.socket,
          { kind: 'sign-in', secret: code },
          async () => redeemSignInCode(app, code),
        );
        sendJson(response, 200, { token });
      },
    },
    {
      name: 'console/assets',
      path: /^\/assets\/\w[\w.-]*$/,
      methods: ['GET', 'HEAD'],
      handle: (request, response) => sendAsset(request, response),
    },
    {
      name: 'console',
      path: CONSOLE_PATH_PATTERN,
      methods: ['GET', 'HEAD'],
      handle: (_, response) => sendIndexPage(response),
    },
  ];
}

async function sendIndexPage(response: ServerResponse): Promise<void> {
  const page = await readFile(new URL('index.html', CONSOLE_BUILD_URL), 'utf8').catch((cause) => {
    throw new ApplicationError('UNAVAILABLE', 'the console is not built; run "npm run build"', {
      cause,
    });
  });
  const nonce = randomBytes(16).toString('base64');
  const securityPolicy = [
    "default-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    // Chromium itself sets style attributes when highlighted text in the editor is typed over.
    "style-src-attr 'unsafe-inline'",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': securityPolicy.join('; '),
    'cache-control': 'no-store',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  });
  response.end(page.replaceAll('CSP_NONCE', nonce));
}
