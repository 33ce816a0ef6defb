import { type Address, getDescendantPrefix } from '../model/address.ts';
import type { StepLocator } from '../model/credential-claim.ts';
import { INSTALLATION_SKILLS_ADDRESS, PACKAGE_SKILLS_ADDRESS } from '../model/global-skills.ts';
import {
  AGENT,
  FLOW,
  listAliases,
  type Reference,
  type StepDefinition,
  type StoredNode,
} from '../model/node.ts';
import { getStepAgentReference } from '../model/steps.ts';
import { ALL_KEYS } from '../storage/change-log.ts';
import { estimateNodeBytes } from '../storage/node-repository.ts';
import type { DependencyTracker } from '../storage/revision-cache.ts';
import { buildVisibleNodesKey, createVisibleNodesComputation } from './catalog.ts';
import { filterNodesAndFolders } from './implicit-folders.ts';
import type { Policy } from './policy.ts';
import type { Principal } from './principal.ts';
import { ReachableNodes } from './reachable-nodes.ts';
import { loadRoleRegistry, type RoleRegistry } from './roles.ts';
import type { TenantContext } from './tenant.ts';
import { createTraversalComputation } from './traversal.ts';
import { getUnmaskedNode, type VisibleNode } from './visible-node.ts';

export interface VisibleStep extends StepDefinition {
  flow: Address;
  references: Reference[];
}

/** Returns the steps of `flow`, each with its own references. */
export function getSteps(flow: StoredNode): VisibleStep[] {
  return (flow.steps ?? []).map((step) => ({
    ...step,
    flow: flow.address,
    references: flow.references.filter((reference) => reference.step === step.id),
  }));
}

/**
 * The graph at one revision, filtered by a caller's roles, for a cached computation. It does not
 * restrict an agent to its grant, because the grant is resolved through it.
 */
export class GraphView {
  readonly #tenant: TenantContext;
  readonly #tracker: DependencyTracker;
  readonly #principal: Principal;

  constructor(tenant: TenantContext, tracker: DependencyTracker, principal: Principal) {
    this.#tenant = tenant;
    this.#tracker = tracker;
    this.#principal = principal;
  }

  /** Whether the caller authenticated as an agent or a run. */
  get isAgentCaller(): boolean {
    return this.#principal.agent !== undefined;
  }

  /** Adds `bytes` to the estimate of the memory that the cached value retains. */
  addSizeEstimate(bytes: number): void {
    this.#tracker.addSizeEstimate(bytes);
  }

  /** Returns the node at `address`, or the nodes that match an alias. */
  async lookUpNodes(address: Address): Promise<VisibleNode[]> {
    const { nodeRepository } = this.#tenant;
    const nodes = await nodeRepository.lookUpNodes(address, this.#tracker);
    return filterNodesAndFolders(this.#principal.policy, nodeRepository, nodes, this.#tracker);
  }

  /** Lists all readable nodes, sorted by address. */
  listVisibleNodes(): Promise<readonly VisibleNode[]> {
    const { policy } = this.#principal;
    return this.#tracker.getOrCompute(
      buildVisibleNodesKey(policy),
      createVisibleNodesComputation(this.#tenant, policy),
    );
  }

  /** Finds a step of a readable flow. An agent finds only the steps that it may run. */
  async findStep({ flow: address, id }: StepLocator): Promise<VisibleStep | null> {
    const { policy, agent, claim } = this.#principal;
    const [flow] = await this.#tenant.nodeRepository.lookUpNodes(address, this.#tracker);
    if (flow?.nodeType !== FLOW) return null;
    const readableFlow = agent ? flow : policy.filterNode(flow);
    const step = readableFlow && getSteps(readableFlow).find((candidate) => candidate.id === id);
    if (!step || !agent) return step ?? null;
    const target = getStepAgentReference(step)?.target;
    if (target && [agent.address, ...listAliases(agent)].includes(target)) return step;
    // An `agent_ref: $auto` step requires a run of that flow, or roles that can read the flow.
    if (!step.takesRunAgent) return null;
    return claim.step?.flow === address || policy.filterNode(flow) ? step : null;
  }

  /** Traverses from `roots` once, and returns a function that filters the result for an agent. */
  async traverseReferences(roots: Address[]): Promise<(agent?: VisibleNode) => ReachableNodes> {
    const [{ nodes }, globalSkills, roleRegistry] = await Promise.all([
      this.#tracker.getOrCompute(
        `traversal|${JSON.stringify(roots)}`,
        createTraversalComputation(this.#tenant.nodeRepository, roots),
      ),
      this.#loadGlobalSkills(),
      loadRoleRegistry(this.#tenant.nodeRepository, this.#tracker),
    ]);
    const callerPolicy = this.#principal.policy;
    return (agent) =>
      new ReachableNodes(
        this.#tracker,
        nodes,
        globalSkills,
        callerPolicy,
        this.#intersectPolicy(roleRegistry, agent),
      );
  }

  /** Lists the agents, bundles and flows from which `targets` may be reachable. */
  async listReferrers(targets: Address[]): Promise<VisibleNode[]> {
    this.#tracker.addDependency(ALL_KEYS);
    return this.#principal.policy.filterNodes(
      await this.#tenant.nodeRepository.listReferrers(targets),
    );
  }

  /** Returns `node` at `versionNumber`, or null unless both the caller and `agent` may read it. */
  async findPinnedNode(
    node: VisibleNode,
    versionNumber: number,
    agent: VisibleNode,
  ): Promise<VisibleNode | null> {
    if (versionNumber === node.version) return node;
    const [version, roleRegistry] = await Promise.all([
      this.#tenant.contentStore.loadVersion(this.#tenant.name, node, versionNumber),
      loadRoleRegistry(this.#tenant.nodeRepository, this.#tracker),
    ]);
    return version ? this.#intersectPolicy(roleRegistry, agent).filterVersion(node, version) : null;
  }

  /** Returns the intersection of the caller's permissions and those of `agent`. */
  #intersectPolicy(roleRegistry: RoleRegistry, agent: VisibleNode | undefined): Policy {
    const { policy, agent: ownAgent } = this.#principal;
    const isOtherAgent = agent?.nodeType === AGENT && agent.id !== ownAgent?.id;
    return isOtherAgent
      ? policy.withSubject(roleRegistry.resolveAgentPermissions(getUnmaskedNode(agent)))
      : policy;
  }

  #loadGlobalSkills(): Promise<StoredNode[]> {
    return this.#tracker.getOrCompute('globals', async (tracker) => {
      const folderAddresses = [INSTALLATION_SKILLS_ADDRESS, PACKAGE_SKILLS_ADDRESS];
      for (const address of folderAddresses) tracker.addDependency(getDescendantPrefix(address));
      const skills = await this.#tenant.nodeRepository.listChildSkills(folderAddresses);
      for (const skill of skills) tracker.addSizeEstimate(estimateNodeBytes(skill));
      return skills;
    });
  }
}
