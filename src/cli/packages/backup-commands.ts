import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline as pipe } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import type { RestoreReport } from '../../formats/backup-format.ts';
import { connectToServer } from '../connect.ts';
import { formatCount, type JsonOption, printResult } from '../output.ts';
import { downloadStream, postStream } from './http-transport.ts';
import { createProgressReporter } from './progress-reporter.ts';

const BACKUP_END_MARKER = Buffer.from('\n{"kind":"end"}\n');

export async function runBackupCommand(
  file: string,
  options: JsonOption & { only?: string[]; force?: boolean },
): Promise<void> {
  if (existsSync(file) && !options.force) {
    throw new ApplicationError('CONFLICT', `${file} exists; choose another name, or use --force`);
  }
  const query = new URLSearchParams(
    (options.only ?? []).map((name): [string, string] => ['only', name]),
  );
  const stream = await downloadStream(await connectToServer(), '/backup', query);
  const temporaryFile = `${file}.${process.pid}.partial`;
  const output = createWriteStream(temporaryFile, { mode: 0o600, flags: 'wx', flush: true });
  try {
    await pipeline(verifyBackupStream(stream, 'Received'), createGzip({ level: 1 }), output);
    await rename(temporaryFile, file);
  } catch (cause) {
    await rm(temporaryFile, { force: true });
    const message = `the backup did not finish (${getErrorMessage(cause)}), so ${file} was not written; check its directory and the server's log, and run it again`;
    throw new ApplicationError('UNAVAILABLE', message, { cause });
  }
  const bytes = output.bytesWritten;
  printResult(options, { file, bytes }, () => `Wrote ${file} (${formatMegabytes(bytes)})`);
}

export async function runRestoreCommand(
  file: string,
  options: JsonOption & { as?: string; tokens: boolean; withTokens?: boolean },
): Promise<void> {
  const connection = await connectToServer();
  const openBackupStream = (): AsyncIterable<Uint8Array> =>
    pipe(createReadStream(file), createGunzip(), () => {});
  try {
    // The file is verified before the upload, so that a corrupt file changes nothing.
    for await (const _ of verifyBackupStream(openBackupStream(), 'Checked'));
  } catch (cause) {
    const hint = 'pass a complete file that "skillgraph backup" wrote';
    const message = `${file} cannot be restored (${getErrorMessage(cause)}); ${hint}`;
    throw new ApplicationError('BAD_INPUT', message);
  }
  const query = new URLSearchParams({ noTokens: String(!options.tokens) });
  if (options.withTokens) query.set('withTokens', 'true');
  if (options.as !== undefined) query.set('as', options.as);
  const report = await postStream<RestoreReport>(
    connection,
    `/restore?${query}`,
    verifyBackupStream(openBackupStream(), 'Sent'),
  );
  printResult(options, report, ({ tenants }) => tenants.map(formatRestoredTenant).join('\n'));
}

function formatRestoredTenant(tenant: RestoreReport['tenants'][number]): string {
  const { name, nodes, versions, tokens, suspended } = tenant;
  const summary = `Restored ${name}: ${formatCount(nodes, 'node')}, ${formatCount(versions, 'version')}, ${formatCount(tokens, 'token')}`;
  if (suspended === 0) return summary;
  const command = `skillgraph --tenant ${name} credentials`;
  return [
    `${summary}; ${formatCount(suspended, 'credential')} suspended`,
    `  Review them:  ${command} suspended`,
    `  Revoke those that were revoked after the backup, then:  ${command} resume --all`,
  ].join('\n');
}

/** Yields the chunks of `stream` and reports progress. Throws if the end marker is missing. */
async function* verifyBackupStream(
  stream: AsyncIterable<Uint8Array>,
  verb: string,
): AsyncGenerator<Uint8Array> {
  const progress = createProgressReporter();
  let byteCount = 0;
  let tail = Buffer.alloc(0);
  for await (const chunk of stream) {
    byteCount += chunk.length;
    const markerLength = BACKUP_END_MARKER.length;
    tail = Buffer.concat([tail, chunk.subarray(-markerLength)]).subarray(-markerLength);
    progress.show(() => `${verb} ${formatMegabytes(byteCount)}`);
    yield chunk;
  }
  progress.clear();
  if (!tail.equals(BACKUP_END_MARKER)) throw new Error('the end marker is missing');
}

function formatMegabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
