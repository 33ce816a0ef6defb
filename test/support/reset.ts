import { afterAll, vi } from 'vitest';
import { parseServerConfig } from '../../src/platform/config.ts';
import { logger } from '../../src/platform/logger.ts';

logger.level = parseServerConfig().logLevel;

// Files share a process, so none may leave its clock or its environment to the next.
afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});
