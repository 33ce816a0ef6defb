import { createForbiddenError, createNotFoundError } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { VisibleStep } from '../access/graph-view.ts';
import { getUnmaskedNode, isFieldVisible, type VisibleNode } from '../access/visible-node.ts';
import { createRunToken } from '../authentication/run-tokens.ts';
import { ApplicationError } from '../common/errors.ts';
import { DAY_MS } from '../common/time.ts';
import { findStep, findStepAgent } from '../grants/resolve-grant.ts';
import type { ActiveRun } from '../model/active-run.ts';
import {
  type Address,
  buildAlias,
  buildStorageKey,
  formatDisplayAddress,
} from '../model/address.ts';
import type { CredentialClaim, StepLocator, UserClaim } from '../model/credential-claim.ts';
import { AGENT } from '../model/node.ts';
import type { DiscoveryMode, RunRecord } from '../model/run-record.ts';
import { computeSha256 } from '../platform/hash.ts';
import { createSortableId } from '../platform/ids.ts';
import type { AttachedFile } from './parse-upload.ts';
import { type TurnRequest, validateTurnRequest } from './plan-turn.ts';

const MAX_LIFETIME_MS = 30 * DAY_MS;
const MAX_HOST_CAPABILITIES_LENGTH = 32_768;

export interface StartRunRequest extends TurnRequest {
  agent?: Address;
  step?: StepLocator;
  user?: string | null;
  tools?: string[] | null;
  servers?: string[] | null;
  skills?: AttachedFile[] | null;
  discovery?: DiscoveryMode | null;
  /** In seconds. */
  expiresIn?: number | null;
}

/** Resolves the agent and user of a new run, and creates its record and token. Stores nothing. */
export async function createRun(
  initiatingCaller: Caller,
  request: StartRunRequest,
  retentionMs: number,
): Promise<{ run: ActiveRun; token: string }> {
  const { tenant, principal } = initiatingCaller;
  if (principal.claim.kind === 'run') {
    throw createForbiddenError('start a run with a run token', 'use an agent or user token');
  }
  validateTurnRequest(request);
  const step = request.step && (await requireRunStep(initiatingCaller, request.step));
  const agent = await resolveRunAgent(initiatingCaller, request.agent, step);
  const user = await resolveRunUser(initiatingCaller, request.user ?? undefined);
  const claim: CredentialClaim = {
    kind: 'run',
    agentId: agent.id,
    user: user?.claim,
    step: request.step,
    // Revoking the token that started a run ends the run.
    token: principal.claim.token,
  };
  const id = createSortableId();
  const token = createRunToken(tenant, id);
  const nowMs = Date.now();
  const expiresAtMs = Math.min(
    nowMs + Math.min(parseLifetimeMs(request), retentionMs),
    initiatingCaller.expiresAt,
  );
  const record: RunRecord = {
    id,
    tokenHash: computeSha256(token),
    claim,
    agentId: agent.id,
    agentPath: formatDisplayAddress(agent.address),
    user: user?.id,
    surface: request.surface ?? undefined,
    discovery: request.discovery ?? 'MARKDOWN',
    decidesOnly: step && !step.loadsSkills,
    equipment: parseHostCapabilities(request),
    startedAt: new Date(nowMs).toISOString(),
    expiresAt: new Date(expiresAtMs).toISOString(),
  };
  return {
    token,
    run: {
      tenant,
      key: buildStorageKey(tenant, id),
      record,
      promptSkills: [],
      loadedSkills: [],
      uploadKeys: [],
    },
  };
}

async function requireRunStep(
  initiatingCaller: Caller,
  locator: StepLocator,
): Promise<VisibleStep> {
  const step = await findStep(initiatingCaller, locator);
  if (step) return step;
  const cause = `there is no step ${JSON.stringify(locator.id.slice(0, 200))} in a flow at ${formatDisplayAddress(locator.flow)}`;
  throw new ApplicationError('NOT_FOUND', `${cause}; check the flow's path and the step's id`);
}

async function resolveRunAgent(
  initiatingCaller: Caller,
  address: Address | undefined,
  step: VisibleStep | undefined,
): Promise<VisibleNode> {
  const requestedAgent =
    address === undefined ? undefined : await initiatingCaller.findNode(address);
  if (address !== undefined && requestedAgent?.nodeType !== AGENT) {
    throw createNotFoundError(address, 'agent');
  }
  const agent =
    step && !step.takesRunAgent
      ? await findStepAgent(initiatingCaller, step)
      : (requestedAgent ?? initiatingCaller.principal.agent);
  if (agent === null) {
    const cause = `the step "${step?.id}" names no agent that exists`;
    throw new ApplicationError('NOT_FOUND', `${cause}; set its agent_ref, or import that agent`);
  }
  if (!agent) {
    const cause = step
      ? `the step "${step.id}" has agent_ref: $auto`
      : 'a run needs an agent or a step';
    throw new ApplicationError('BAD_INPUT', `${cause}; pass "agent", such as /agents/support`);
  }
  if (requestedAgent && requestedAgent.id !== agent.id) {
    const cause = `the step "${step?.id}" belongs to ${agent.path}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; omit "agent"`);
  }
  // A run returns the agent's prompt, and its token can read every field of the agent.
  const fields = Object.keys(getUnmaskedNode(agent).properties);
  if (!fields.every((field) => isFieldVisible(agent, field))) {
    throw createForbiddenError(
      `run ${agent.path}, because your roles cannot read all of its fields`,
    );
  }
  if (!agent.enabled) {
    throw new ApplicationError('CONFLICT', `the agent ${agent.path} is disabled; enable it first`);
  }
  return agent;
}

async function resolveRunUser(
  initiatingCaller: Caller,
  requestedUserId: string | undefined,
): Promise<{ id?: string; claim: UserClaim } | undefined> {
  const { claim, userId, isAdmin } = initiatingCaller.principal;
  if (requestedUserId === undefined || requestedUserId === userId) {
    return claim.user && { id: userId, claim: claim.user };
  }
  if (!isAdmin) throw createForbiddenError('start a run for another user', 'omit "user"');
  const node = await initiatingCaller.findNode(buildAlias('user', requestedUserId));
  if (node?.enabled) return { id: requestedUserId, claim: { nodeId: node.id } };
  const cause = `there is no enabled user ${JSON.stringify(requestedUserId.slice(0, 200))}`;
  throw new ApplicationError('NOT_FOUND', `${cause}; create one with "skillgraph user create"`);
}

function parseLifetimeMs({ expiresIn }: StartRunRequest): number {
  const lifetimeMs = typeof expiresIn === 'number' ? expiresIn * 1000 : DAY_MS;
  if (lifetimeMs > 0 && lifetimeMs <= MAX_LIFETIME_MS) return lifetimeMs;
  const hint = `pass 1 to ${MAX_LIFETIME_MS / 1000} seconds`;
  throw new ApplicationError('BAD_INPUT', `expiresIn is ${expiresIn}; ${hint}`);
}

function parseHostCapabilities({ tools, servers }: StartRunRequest): RunRecord['equipment'] {
  if (!tools && !servers) return undefined;
  const capabilities = { tools: tools ?? undefined, servers: servers ?? undefined };
  if (JSON.stringify(capabilities).length <= MAX_HOST_CAPABILITIES_LENGTH) return capabilities;
  const cause = `"tools" and "servers" together are over the limit of ${MAX_HOST_CAPABILITIES_LENGTH} characters`;
  throw new ApplicationError(
    'LIMIT_EXCEEDED',
    `${cause}; pass only the names that the requirements of skills refer to`,
  );
}
