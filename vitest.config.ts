import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The fault tests take as long as all the others together, so they start first. */
class FaultTestsFirstSequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const getPriority = ({ moduleId }: TestSpecification) =>
      Number(!moduleId.endsWith('/faults.test.ts'));
    return (await super.sort(files)).sort((a, b) => getPriority(a) - getPriority(b));
  }
}

export default defineConfig({
  // Without the `development` condition, the source and its libraries load the same graphql build.
  ssr: { resolve: { conditions: ['node', 'module-sync'] } },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/build.ts', 'test/support/database.ts', 'test/support/tenants.ts'],
    setupFiles: ['test/support/reset.ts'],
    // Loading the server's code again for each file would take a fifth of the run.
    isolate: false,
    env: {
      SKILLGRAPH_LOG_LEVEL: process.env.SKILLGRAPH_LOG_LEVEL ?? 'silent',
      SKILLGRAPH_EMBEDDING_MODEL: 'off',
    },
    maxWorkers: 3,
    sequence: { sequencer: FaultTestsFirstSequencer },
    // Only a hang should reach these: some tests start a database on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    teardownTimeout: 60_000,
  },
});
