import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

// These checks download third-party programs, so `npm test` excludes them. To run them:
//   npm ci --prefix test/consumers && npm run test:consumers
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/consumers/*.check.ts'],
    // There is no build step: the checks pack the `dist/` that `npm ci` built.
    globalSetup: ['test/support/database.ts'],
    maxWorkers: 2,
    testTimeout: 300_000,
  },
});
