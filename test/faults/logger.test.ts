import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';

const LOGGER_URL = new URL('../../dist/platform/logger.js', import.meta.url);

test.runIf(existsSync('/dev/full'))(
  'logging to a full disk does not crash the process',
  async () => {
    const script = `const { logger } = await import('${LOGGER_URL}');
    logger.error('one');
    setTimeout(() => logger.error('two'), 50);`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
      env: { SKILLGRAPH_LOG_LEVEL: 'info' },
      stdio: ['ignore', 'ignore', openSync('/dev/full', 'w')],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    expect(await once(child, 'exit')).toEqual([0, null]);
  },
);
