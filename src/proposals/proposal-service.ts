import { setTimeout as sleep } from 'node:timers/promises';
import { requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { Authenticator } from '../authentication/authenticator.ts';
import { ApplicationError, getErrorMessage } from '../common/errors.ts';
import { logger } from '../platform/logger.ts';
import type { SearchService } from '../search/search-service.ts';
import type { Graph } from '../storage/graph.ts';
import { tryAcquireLease } from '../storage/job-lease.ts';
import { listTenants } from '../storage/repositories/tenant-repository.ts';
import { type PromotionReport, promoteRuns } from './promotion/promote-runs.ts';

const MAX_TIMEOUT_SECONDS = 3_600;
/** How long the report of a finished job stays available to `runPromotionWithTimeout`. */
const REPORT_TTL_MS = 10_000;

interface ProposalDependencies {
  graph: Graph;
  authenticator: Authenticator;
  search: SearchService;
}

/** Runs a server's promotion jobs, at most one for each tenant at a time. */
export class ProposalService {
  readonly #dependencies: ProposalDependencies;
  readonly #shutdownController = new AbortController();
  readonly #runningJobsByTenant = new Map<string, Promise<PromotionReport>>();
  readonly #unreportedJobsByTenant = new Map<string, Promise<PromotionReport>>();

  constructor(dependencies: ProposalDependencies) {
    this.#dependencies = dependencies;
  }

  async stop(): Promise<void> {
    this.#shutdownController.abort(
      new ApplicationError('UNAVAILABLE', 'the server is stopping; retry later'),
    );
    await Promise.allSettled(this.#runningJobsByTenant.values());
  }

  /** Runs a promotion job for the caller's tenant, after any that is in flight on this server. */
  async runPromotion(caller: Caller): Promise<PromotionReport> {
    requireAdmin(caller.principal, 'promote runs');
    const { tenant } = caller;
    const job = Promise.allSettled([this.#runningJobsByTenant.get(tenant)]).then(() =>
      promoteRuns(caller, this.#dependencies.search, this.#shutdownController.signal),
    );
    this.#runningJobsByTenant.set(tenant, job);
    try {
      return await job;
    } finally {
      if (this.#runningJobsByTenant.get(tenant) === job) this.#runningJobsByTenant.delete(tenant);
    }
  }

  /** Like `runPromotion`, but returns null after `seconds`. The next call awaits the same job. */
  async runPromotionWithTimeout(caller: Caller, seconds: number): Promise<PromotionReport | null> {
    requireAdmin(caller.principal, 'promote runs');
    if (seconds < 0 || seconds > MAX_TIMEOUT_SECONDS) {
      throw new ApplicationError(
        'BAD_INPUT',
        `seconds ${seconds} is out of range; pass 0 to ${MAX_TIMEOUT_SECONDS}`,
      );
    }
    const { tenant } = caller;
    const job = this.#unreportedJobsByTenant.get(tenant) ?? this.runPromotion(caller);
    const discardReport = (): void => {
      if (this.#unreportedJobsByTenant.get(tenant) === job) {
        this.#unreportedJobsByTenant.delete(tenant);
      }
    };
    const settledJob = Promise.allSettled([job]);
    this.#unreportedJobsByTenant.set(tenant, job);
    void settledJob.then(() => setTimeout(discardReport, REPORT_TTL_MS).unref());
    if (!(await Promise.race([settledJob, sleep(seconds * 1_000, null, { ref: false })])))
      return null;
    discardReport();
    return job;
  }

  /** The scheduled job. In each `periodMs`, one server acquires the lease for each tenant. */
  async promoteEveryTenant(periodMs: number): Promise<void> {
    for (const { name } of await listTenants(this.#dependencies.graph.database)) {
      if (this.#shutdownController.signal.aborted) return;
      await this.runPromotionWithLease(name, periodMs).catch((error: unknown) => {
        if (this.#shutdownController.signal.aborted) return;
        logger.warn({ tenant: name }, `promotion failed: ${getErrorMessage(error)}`);
      });
    }
  }

  /** Returns undefined if another server has the tenant's lease for this period. */
  async runPromotionWithLease(
    tenant: string,
    periodMs: number,
  ): Promise<PromotionReport | undefined> {
    const { graph, authenticator } = this.#dependencies;
    if (!(await tryAcquireLease(graph.database, `promotion|${tenant}`, periodMs))) return undefined;
    const report = await this.runPromotion(await authenticator.createAdminCaller(tenant));
    logger.info({ tenant, ...report, proposals: report.proposals.length }, 'runs were promoted');
    return report;
  }
}
