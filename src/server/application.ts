import { Authenticator } from '../authentication/authenticator.ts';
import { registerJwtVerifier } from '../authentication/jwt.ts';
import { createRunTokenVerifier } from '../authentication/run-tokens.ts';
import { DEFAULT_TENANT } from '../common/tenant-name.ts';
import { SkillLoader } from '../delivery/skill-loader.ts';
import { RunGrantResolver } from '../grants/run-grant-resolver.ts';
import { ensureTenant } from '../library/tenants.ts';
import type { ServerConfig } from '../platform/config.ts';
import { ProposalService } from '../proposals/proposal-service.ts';
import { canManageSkills } from '../proposals/propose-change.ts';
import { executeSkillManage, SKILL_MANAGE_TOOL } from '../proposals/skill-manage-tool.ts';
import { RunService } from '../runs/run-service.ts';
import { BuiltInTools } from '../runs/tools/built-in-tools.ts';
import { ToolExecutor } from '../runs/tools/tool-executor.ts';
import { SearchService } from '../search/search-service.ts';
import { Database, type DatabaseConfig } from '../storage/database.ts';
import { migrateStoredFlags } from '../storage/flag-migration.ts';
import { Graph } from '../storage/graph.ts';
import { applyMigrations } from '../storage/migrations.ts';
import { RunEventWriter } from '../usage/run-event-writer.ts';
import { UsageCounter } from '../usage/usage-counter.ts';
import { BackgroundJobs } from './background-jobs.ts';
import { AuthenticationLimiter } from './limits/authentication.ts';
import { createRateLimiter, type RateLimiter } from './limits/rate-limiter.ts';
import { installBuiltInPackage } from './seeds.ts';

/** The composition root: it constructs every service of one server, for the routes to use. */
export class Application {
  readonly config: ServerConfig;
  readonly database: Database;
  readonly graph: Graph;
  readonly grants: RunGrantResolver;
  readonly authenticator: Authenticator;
  readonly search: SearchService;
  readonly skillLoader: SkillLoader;
  readonly tools: ToolExecutor;
  readonly runs: RunService;
  readonly proposals: ProposalService;
  readonly jobs: BackgroundJobs;
  readonly authenticationLimiter: AuthenticationLimiter;
  readonly enforceRateLimit: RateLimiter;

  private constructor(database: Database, adminToken: string, config: ServerConfig) {
    const graph = new Graph(database);
    const grants = new RunGrantResolver(database);
    const authenticator = new Authenticator(graph, adminToken, grants);
    if (config.oidc) registerJwtVerifier(authenticator, config.oidc);
    authenticator.registerVerifier(createRunTokenVerifier(database, authenticator));

    const search = new SearchService({ graph, authenticator }, config.embedding);
    const eventWriter = new RunEventWriter(database);
    const usageCounter = new UsageCounter((increments) => eventWriter.writeUsage(increments));
    const skillLoader = new SkillLoader(grants, eventWriter, usageCounter);
    const builtInTools = new BuiltInTools(skillLoader, grants, search);
    const toolExecutor = new ToolExecutor(grants, eventWriter, builtInTools, [
      { definition: SKILL_MANAGE_TOOL, isOfferedTo: canManageSkills, execute: executeSkillManage },
    ]);
    const retentionMs = config.runRetentionMs;
    const proposals = new ProposalService({ graph, authenticator, search });

    this.config = config;
    this.database = database;
    this.graph = graph;
    this.grants = grants;
    this.authenticator = authenticator;
    this.search = search;
    this.skillLoader = skillLoader;
    this.tools = toolExecutor;
    this.runs = new RunService({ authenticator, search, toolExecutor, eventWriter, retentionMs });
    this.proposals = proposals;
    this.jobs = new BackgroundJobs({ config, database, usageCounter, proposals });
    this.authenticationLimiter = new AuthenticationLimiter(database, adminToken);
    this.enforceRateLimit = createRateLimiter(config.rateLimitPerSecond);
  }

  /** Connects to the database, applies migrations and creates the default tenant if needed. */
  static async open(
    databaseConfig: DatabaseConfig,
    adminToken: string,
    config: ServerConfig,
  ): Promise<Application> {
    const database = await Database.connect(databaseConfig);
    try {
      await applyMigrations(database);
      await migrateStoredFlags(database);
      const app = new Application(database, adminToken, config);
      await app.createTenant(DEFAULT_TENANT);
      return app;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  /** Creates a tenant if needed, and installs the built-in package. Returns false if it existed. */
  async createTenant(name: string): Promise<boolean> {
    const wasCreated = await ensureTenant(this.database, name);
    await installBuiltInPackage(await this.authenticator.createAdminCaller(name));
    return wasCreated;
  }

  /** Starts the background jobs. Requests do not depend on them. */
  start(): void {
    // Warms the cache, because loading a large library would delay the first listing by seconds.
    this.authenticator
      .createAdminCaller(DEFAULT_TENANT)
      .then((admin) => admin.listVisibleNodes())
      .catch(() => {});
    this.search.start();
    this.jobs.start();
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.proposals.stop(), this.jobs.stop(), this.search.stop()]);
    await this.database.close();
  }
}
