import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Caller } from '../../access/caller.ts';
import { restoreBackup } from '../../backup/restore-backup.ts';
import { streamBackup } from '../../backup/stream-backup.ts';
import { ensureTenant, requireInstallationAdmin } from '../../library/tenants.ts';
import { parseAddress } from '../../model/address.ts';
import { exportPackage, exportPath } from '../../packages/export.ts';
import { receiveArchive } from '../../packages/import/receive-archive.ts';
import { receiveImport, receivePlanRequest } from '../../packages/import/receive-import.ts';
import { listTenants } from '../../storage/repositories/tenant-repository.ts';
import type { Application } from '../application.ts';
import { authenticateRequest, type Route, sendJson } from '../route.ts';

type RequestBodyStream = AsyncIterable<Uint8Array>;

/** The routes for payloads that are too large for GraphQL: import, export, backup and restore. */
export function createTransferRoutes(app: Application): Route[] {
  function createUploadRoute(
    path: string,
    receiveBody: (
      caller: Caller,
      body: RequestBodyStream,
      query: URLSearchParams,
    ) => Promise<unknown>,
  ): Route {
    async function handleRequest(
      request: IncomingMessage,
      response: ServerResponse,
    ): Promise<void> {
      const caller = await authenticateRequest(app, request);
      // An error must not destroy the connection, because the client has to read the response.
      const body = request.iterator({ destroyOnReturn: false });
      try {
        sendJson(response, 200, await receiveBody(caller, body, parseQueryParameters(request)));
      } finally {
        await body.return?.();
      }
    }
    return { name: path.slice(1), path, methods: ['POST'], handle: handleRequest };
  }

  function createDownloadRoute(
    path: string,
    openStream: (
      caller: Caller,
      query: URLSearchParams,
    ) => Promise<AsyncIterable<Uint8Array | string>>,
  ): Route {
    async function handleRequest(
      request: IncomingMessage,
      response: ServerResponse,
    ): Promise<void> {
      const stream = await openStream(
        await authenticateRequest(app, request),
        parseQueryParameters(request),
      );
      const headers = { 'content-type': 'application/octet-stream', 'cache-control': 'no-store' };
      await pipeline(stream, response.writeHead(200, headers)).catch((error) => {
        if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
      });
    }
    return { name: path.slice(1), path, methods: ['GET'], handle: handleRequest };
  }

  return [
    createUploadRoute('/import/plan', receivePlanRequest),
    createUploadRoute('/import', (caller, body) => receiveImport(caller, body)),
    createUploadRoute('/import/archive', (caller, body, query) =>
      receiveArchive(caller, body, query.get('name') || 'upload.zip', {
        to: query.get('to') ?? undefined,
        workspace: query.get('workspace') ?? undefined,
        grant: query.getAll('grant'),
        global: isFlagEnabled(query, 'global'),
        force: isFlagEnabled(query, 'force'),
        strict: isFlagEnabled(query, 'strict'),
        dryRun: isFlagEnabled(query, 'dryRun'),
      }),
    ),
    createDownloadRoute('/export', (caller, query) => {
      const name = query.get('package');
      const options = { hasStateFile: isFlagEnabled(query, 'hasStateFile') };
      if (name !== null) return exportPackage(caller, name, options);
      return exportPath(
        caller,
        parseAddress(query.get('path') ?? '/', query.get('workspace')),
        options,
      );
    }),
    createDownloadRoute('/backup', async (caller, query) => {
      requireInstallationAdmin(caller, 'make a backup');
      const requestedNames = query.getAll('only');
      const names =
        requestedNames.length > 0
          ? requestedNames
          : (await listTenants(app.database)).map(({ name }) => name);
      return streamBackup(
        await Promise.all(
          [...new Set(names)].map((name) => app.authenticator.createAdminCaller(name)),
        ),
      );
    }),
    createUploadRoute('/restore', async (caller, body, query) => {
      requireInstallationAdmin(caller, 'restore a backup');
      const options = {
        as: query.get('as') ?? undefined,
        withoutTokens: isFlagEnabled(query, 'noTokens'),
        withTokens: isFlagEnabled(query, 'withTokens'),
      };
      const report = await restoreBackup(body, options, async (name) => {
        // An existing tenant may be partially restored, so only a new one gets the built-in
        // package.
        if (await ensureTenant(app.database, name)) await app.createTenant(name);
        return app.authenticator.createAdminCaller(name);
      });
      // The backup may contain an older version of the built-in package.
      for (const { name } of report.tenants) await app.createTenant(name);
      return report;
    }),
  ];
}

function parseQueryParameters({ url = '' }: IncomingMessage): URLSearchParams {
  return new URL(url, 'http://localhost').searchParams;
}

function isFlagEnabled(query: URLSearchParams, flag: string): boolean {
  return query.has(flag) && !['false', '0'].includes(query.get(flag) ?? '');
}
