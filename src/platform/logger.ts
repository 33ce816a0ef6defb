import { pino } from 'pino';

/** Writes JSON lines to standard error. Never pass it a token or the text of a skill. */
export const logger = pino(
  { base: null },
  // A log that cannot be written, as on a full disk, must not stop the server.
  process.stderr.on('error', () => {}),
);
