import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ApplicationError } from '../../common/errors.ts';

export interface AdminToken {
  secret: string;
  /** The file or environment variable that contains `secret`. */
  source: string;
}

/** Returns `configuredToken` if set, or else the token in `dataDirectory`, created on first use. */
export function loadOrCreateAdminToken(
  dataDirectory: string,
  configuredToken: string | undefined,
): AdminToken {
  if (configuredToken) return parseAdminToken(configuredToken, 'SKILLGRAPH_ADMIN_TOKEN');
  const file = resolve(dataDirectory, 'admin-token');
  if (!existsSync(file)) {
    mkdirSync(dataDirectory, { recursive: true, mode: 0o700 });
    // The file is linked after it is complete, so that a crash leaves no partial token.
    const temporaryFile = `${file}.${process.pid}`;
    writeFileSync(temporaryFile, `sga_${randomBytes(32).toString('base64url')}\n`, {
      mode: 0o600,
      flush: true,
    });
    try {
      linkSync(temporaryFile, file);
    } catch (error) {
      // If another server created the file concurrently, its token is used.
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(temporaryFile);
    }
  }
  return parseAdminToken(readFileSync(file, 'utf8'), file);
}

function parseAdminToken(text: string, source: string): AdminToken {
  const secret = text.trim();
  if (/^[!-~]+$/.test(secret)) return { secret, source };
  const cause = `the admin token in ${source} is empty or cannot be sent in a header`;
  throw new ApplicationError('BAD_INPUT', `${cause}; use printable ASCII without spaces`);
}
