import type { IncomingMessage, ServerResponse } from 'node:http';
import { authenticateFeed, FEED_PATH_PREFIX } from '../../authentication/feeds.ts';
import { ApplicationError } from '../../common/errors.ts';
import { findFeedArtifact } from '../../delivery/feed-artifact.ts';
import type { Application } from '../application.ts';
import type { Route } from '../route.ts';

const FEED_URL_PATTERN = new RegExp(
  `^${FEED_PATH_PREFIX}(\\w+)(?:/\\.well-known/agent-skills/([^?]+)|/?(?:\\?|$))`,
);

export function createFeedRoutes(app: Application): Route[] {
  return [
    {
      name: 'feed',
      path: new RegExp(`^${FEED_PATH_PREFIX}`),
      methods: ['GET', 'HEAD'],
      handle: (request, response) => serveFeed(app, request, response),
    },
  ];
}

async function serveFeed(app: Application, request: IncomingMessage, response: ServerResponse) {
  const [, secret, path] = FEED_URL_PATTERN.exec(request.url ?? '') ?? [];
  if (secret === undefined) throw createUnknownFeedError();
  const caller = await app.authenticationLimiter.authenticate(
    request.socket,
    { kind: 'feed', secret },
    async () => (await authenticateFeed(app, secret)) ?? Promise.reject(createUnknownFeedError()),
  );
  app.enforceRateLimit(caller);
  const grant = await app.grants.resolveGrant(caller);
  if (!grant) throw createUnknownFeedError();
  const artifact = path === undefined ? undefined : await findFeedArtifact(caller, grant, path);
  if (!artifact) {
    const hint =
      'pass the feed URL to "npx skills add", or append /.well-known/agent-skills/index.json';
    throw new ApplicationError('NOT_FOUND', `the feed has no file at this path; ${hint}`);
  }
  response.writeHead(200, {
    'content-type': artifact.contentType,
    'content-length': artifact.bytes.length,
    // A cached response would remain available after a revocation.
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    'x-robots-tag': 'noindex',
  });
  response.end(artifact.bytes);
}

function createUnknownFeedError(): ApplicationError {
  return new ApplicationError(
    'NOT_FOUND',
    'this feed is suspended, unknown, expired or revoked; request a new one',
  );
}
