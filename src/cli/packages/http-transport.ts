import { type Connection, SkillgraphError } from '../../client/connection.ts';
import { ApplicationError } from '../../common/errors.ts';
import type { ImportPlan, ImportReport } from '../../formats/import/protocol.ts';
import type { ImportTransport } from '../../sources/upload-sources.ts';
import { createProgressReporter } from './progress-reporter.ts';

/** Uploads over HTTP, with progress on standard error. */
export function createHttpTransport(connection: Connection): ImportTransport {
  const progress = createProgressReporter();
  return {
    requestPlan: (body) =>
      postStream<ImportPlan>(connection, '/import/plan', body).finally(progress.clear),
    sendUpload: (body) =>
      postStream<ImportReport>(connection, '/import', body).finally(progress.clear),
    onProgress: (phase, completedCount, totalCount) =>
      progress.show(() =>
        phase === 'reading'
          ? `Read ${completedCount} of ${totalCount} nodes`
          : `Sent ${completedCount} of ${totalCount} files`,
      ),
  };
}

/** Streams `body` in a POST request to `path`, and returns the parsed JSON response. */
export async function postStream<Result>(
  connection: Connection,
  path: string,
  body: AsyncIterable<Uint8Array>,
): Promise<Result> {
  let hasStarted = false;
  let bodyError: unknown;
  async function* trackBody(): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of body) {
        yield chunk;
        hasStarted = true;
      }
    } catch (error) {
      bodyError = error;
      throw error;
    }
  }
  // Unless `redirect` is 'error', fetch buffers the entire body so that it can resend it.
  const init = { method: 'POST', body: trackBody(), duplex: 'half', redirect: 'error' } as const;
  const response = await connection.fetchOrThrow(path, init).catch((error: unknown) => {
    const isInterrupted = error instanceof SkillgraphError && isBrokenConnection(error.cause);
    if (bodyError || !hasStarted || !isInterrupted) throw bodyError ?? error;
    const message = `the connection to ${connection.url} was interrupted; run the command again to finish`;
    throw new ApplicationError('UNAVAILABLE', message, { cause: error });
  });
  return JSON.parse(await response.text());
}

/** Sends a GET request to `path`, and returns the response body as a stream. */
export async function downloadStream(
  connection: Connection,
  path: string,
  query: URLSearchParams,
): Promise<AsyncIterable<Uint8Array>> {
  const { body } = await connection.fetchOrThrow(`${path}?${query}`);
  if (body) return body;
  const cause = `GET ${connection.url}${path} returned no body`;
  throw new ApplicationError('UNAVAILABLE', `${cause}; check the URL`);
}

function isBrokenConnection(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const code = 'code' in error ? String(error.code) : '';
  return (
    ['EPIPE', 'ECONNRESET', 'UND_ERR_SOCKET'].includes(code) || isBrokenConnection(error.cause)
  );
}
