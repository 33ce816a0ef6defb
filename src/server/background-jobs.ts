import { Cron } from 'croner';
import { coalesceCalls } from '../common/batcher.ts';
import { getErrorMessage } from '../common/errors.ts';
import type { ServerConfig } from '../platform/config.ts';
import { logger } from '../platform/logger.ts';
import type { ProposalService } from '../proposals/proposal-service.ts';
import { purgeAllTenants } from '../runs/retention.ts';
import type { Database } from '../storage/database.ts';
import { tryAcquireLease } from '../storage/job-lease.ts';
import type { UsageCounter } from '../usage/usage-counter.ts';

const USAGE_FLUSH_INTERVAL_MS = 1_000;
const MAX_PURGE_PERIOD_MS = 3_600_000;
/** Trying several times in each period lets a short-lived server acquire the lease too. */
const PURGE_ATTEMPTS_PER_PERIOD = 12;

export interface JobDependencies {
  config: Pick<ServerConfig, 'runRetentionMs' | 'promotionSchedule'>;
  database: Database;
  usageCounter: UsageCounter;
  proposals: ProposalService;
}

/** Schedules a server's periodic work: saving usage, purging expired runs and promoting runs. */
export class BackgroundJobs {
  readonly #dependencies: JobDependencies;
  readonly #schedules = new DisposableStack();
  readonly #shutdownController = new AbortController();
  #purgeInFlight: Promise<void> | undefined;

  constructor(dependencies: JobDependencies) {
    this.#dependencies = dependencies;
  }

  start(): void {
    const { runRetentionMs, promotionSchedule } = this.#dependencies.config;
    const purgePeriodMs = Math.min(MAX_PURGE_PERIOD_MS, runRetentionMs);
    const startPurge = (): void => {
      this.#purgeInFlight ??= this.#purgeExpiredRuns(purgePeriodMs)
        .catch(createFailureLogger('purging expired runs'))
        .finally(() => {
          this.#purgeInFlight = undefined;
        });
    };
    this.#schedules.use(setInterval(this.#flushUsage, USAGE_FLUSH_INTERVAL_MS).unref());
    this.#schedules.use(setInterval(startPurge, purgePeriodMs / PURGE_ATTEMPTS_PER_PERIOD).unref());
    if (promotionSchedule === undefined) return;
    const cronOptions = { timezone: 'UTC', protect: true, unref: true };
    const cron = new Cron(promotionSchedule, cronOptions, (job) => this.#promoteRuns(job));
    this.#schedules.defer(() => cron.stop());
  }

  /** Cancels the schedules and saves all usage. Call it before the database is closed. */
  async stop(): Promise<void> {
    this.#shutdownController.abort();
    this.#schedules.dispose();
    await Promise.all([this.#flushUsage(), this.#purgeInFlight]);
    await this.#dependencies.usageCounter.flushAll().catch(createFailureLogger('saving usage'));
  }

  readonly #flushUsage = coalesceCalls(() =>
    this.#dependencies.usageCounter.flush().catch(createFailureLogger('saving usage')),
  );

  async #purgeExpiredRuns(periodMs: number): Promise<void> {
    const { database, config } = this.#dependencies;
    if (!(await tryAcquireLease(database, 'run-retention', periodMs))) return;
    const cutoffMs = Date.now() - config.runRetentionMs;
    await purgeAllTenants(database, cutoffMs, this.#shutdownController.signal);
  }

  async #promoteRuns(job: Cron): Promise<void> {
    // A lease of half a period exceeds any clock skew between servers, and ends before the next job.
    const leaseMs = Math.ceil((job.msToNext() ?? 0) / 2);
    await this.#dependencies.proposals
      .promoteEveryTenant(leaseMs)
      .catch(createFailureLogger('promotion'));
  }
}

function createFailureLogger(jobName: string): (error: unknown) => void {
  return (error) => logger.warn(`${jobName} failed: ${getErrorMessage(error)}`);
}
