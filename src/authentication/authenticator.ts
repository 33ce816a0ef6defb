import { Caller, type CallerOptions, type GrantScope } from '../access/caller.ts';
import {
  createUnauthenticatedError,
  type Principal,
  resolveClaimPrincipal,
  resolveTokenPrincipal,
} from '../access/principal.ts';
import type { TenantContext } from '../access/tenant.ts';
import { ApplicationError } from '../common/errors.ts';
import { DEFAULT_TENANT, isTenantName } from '../common/tenant-name.ts';
import type { RunGrantResolver } from '../grants/run-grant-resolver.ts';
import type { ActiveRun } from '../model/active-run.ts';
import type { CredentialClaim } from '../model/credential-claim.ts';
import { computeSha256 } from '../platform/hash.ts';
import { ContentStore } from '../storage/content-store.ts';
import type { Graph } from '../storage/graph.ts';
import { NodeRepository } from '../storage/node-repository.ts';
import type { CacheComputation } from '../storage/revision-cache.ts';
import { parseTokenTenant } from './tokens.ts';

/** Verifies an additional kind of credential. Returns undefined if `secret` is of another kind. */
export type CredentialVerifier = (secret: string) => Promise<Caller> | undefined;

type CredentialDetails = Pick<CallerOptions, 'expiresAt' | 'activeRun'>;

/** Resolves credentials to callers. */
export class Authenticator {
  readonly #graph: Graph;
  readonly #adminTokenHash: string;
  readonly #grantScope: GrantScope;
  readonly #contentStore: ContentStore;
  readonly #tenants = new Map<string, TenantContext>();
  readonly #verifiers: CredentialVerifier[] = [];

  constructor(graph: Graph, adminToken: string, grantResolver: RunGrantResolver) {
    this.#graph = graph;
    this.#adminTokenHash = computeSha256(adminToken);
    this.#grantScope = async (caller) => (await grantResolver.resolveGrant(caller))?.nodes ?? [];
    this.#contentStore = new ContentStore(graph.database);
  }

  registerVerifier(verifier: CredentialVerifier): void {
    this.#verifiers.push(verifier);
  }

  /**
   * Returns the caller for `secret`. Only the admin token may select a tenant with `tenantName`.
   * A caller that has already computed the SHA-256 of `secret` passes it as `secretHash`.
   */
  async authenticate(
    secret: string | undefined,
    tenantName?: string,
    secretHash?: string,
  ): Promise<Caller> {
    if (!secret) {
      throw new ApplicationError(
        'UNAUTHENTICATED',
        'no token was sent; add "Authorization: Bearer TOKEN"',
      );
    }
    // Comparing hashes prevents a timing attack on the secret.
    const hash = secretHash ?? computeSha256(secret);
    if (hash === this.#adminTokenHash) return this.createAdminCaller(tenantName ?? DEFAULT_TENANT);

    const caller = await this.#verifySecret(secret, hash);
    if (tenantName !== undefined && tenantName !== caller.tenant) {
      throw new ApplicationError(
        'FORBIDDEN',
        'this token belongs to another tenant; omit the Skillgraph-Tenant header',
      );
    }
    return caller;
  }

  /** Returns the installation admin's caller, for the admin token and for background jobs. */
  async createAdminCaller(name: string): Promise<Caller> {
    const tenant = await this.#findTenant(name);
    if (!tenant) {
      const message = `there is no tenant ${JSON.stringify(name.slice(0, 80))}; create it with "skillgraph tenant create"`;
      throw new ApplicationError('NOT_FOUND', message);
    }
    return this.#resolveCaller(tenant, 'admin', 'admin', (tracker) =>
      resolveClaimPrincipal(tenant, tracker, { kind: 'admin' }),
    );
  }

  /**
   * Returns the caller for `claim`. Its credential, including the expiry, must be verified already.
   */
  async createCaller(
    tenantName: string,
    claim: CredentialClaim,
    credentialId: string,
    details?: CredentialDetails,
  ): Promise<Caller> {
    const tenant = await this.#findTenant(tenantName);
    if (!tenant) throw createUnauthenticatedError();
    const resolvePrincipal: CacheComputation<Principal> = (tracker) =>
      resolveClaimPrincipal(tenant, tracker, claim);
    return this.#resolveCaller(
      tenant,
      credentialId,
      JSON.stringify(claim),
      resolvePrincipal,
      details,
    );
  }

  /** The caller that acts inside `activeRun`. */
  createRunCaller(activeRun: ActiveRun): Promise<Caller> {
    const { tenant, record } = activeRun;
    return this.createCaller(tenant, record.claim, `run:${record.id}`, { activeRun });
  }

  async #verifySecret(secret: string, hash: string): Promise<Caller> {
    const name = parseTokenTenant(secret);
    if (name !== undefined) {
      const tenant = await this.#findTenant(name);
      if (!tenant) throw createUnauthenticatedError();
      return this.#resolveCaller(tenant, hash.slice(0, 16), hash, (tracker) =>
        resolveTokenPrincipal(tenant, tracker, hash),
      );
    }
    for (const verifier of this.#verifiers) {
      const caller = verifier(secret);
      if (caller) return caller;
    }
    throw createUnauthenticatedError();
  }

  async #resolveCaller(
    tenant: TenantContext,
    credentialId: string,
    principalKey: string,
    resolvePrincipal: CacheComputation<Principal>,
    details?: CredentialDetails,
  ): Promise<Caller> {
    const { cache } = this.#graph;
    const key = `principal|${principalKey}`;
    const refreshPrincipal = () => cache.getOrComputeEntry(tenant.revision, key, resolvePrincipal);
    const principalEntry =
      cache.findValidEntry<Principal>(tenant.revision, key) ?? (await refreshPrincipal());
    if (principalEntry.value.expiresAt <= Date.now()) throw createUnauthenticatedError();
    return new Caller({
      tenant,
      credentialId,
      principalEntry,
      expiresAt: details?.expiresAt,
      activeRun: details?.activeRun,
      refreshPrincipal,
      grantScope: this.#grantScope,
    });
  }

  /** Returns the tenant with a valid revision lease, or undefined if it does not exist. */
  async #findTenant(name: string): Promise<TenantContext | undefined> {
    const graph = this.#graph;
    const revision = isTenantName(name) ? await graph.findRevision(name) : undefined;
    if (!revision) return undefined;
    return this.#tenants.getOrInsertComputed(name, () => ({
      name,
      graph,
      revision,
      nodeRepository: new NodeRepository(graph.database, name),
      contentStore: this.#contentStore,
    }));
  }
}
