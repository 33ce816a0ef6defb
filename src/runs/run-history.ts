import { getActiveRunId, requireActiveRun } from '../access/active-run.ts';
import {
  createForbiddenError,
  createNotFoundError,
  requireAdmin,
} from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import { getUnmaskedNode, type VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import {
  buildPage,
  createInvalidCursorError,
  MAX_PAGE_SIZE,
  type Page,
  type PageRequest,
  validatePageSize,
} from '../common/page.ts';
import { parseActiveSkill } from '../model/active-run.ts';
import type { Address } from '../model/address.ts';
import { AGENT } from '../model/node.ts';
import type { RunOutcome, RunRecord } from '../model/run-record.ts';
import { isSortableId } from '../platform/ids.ts';
import {
  findStoredRuns,
  listStoredRuns,
  type RunRangeQuery,
  type RunStatus,
  type StoredRun,
  setRunOutcome,
} from '../storage/repositories/run-repository.ts';
import { loadReadableNodesByType } from '../usage/readable-nodes.ts';

/** A permission on this workspace allows reading the runs of the agents at its path. */
const RUN_PERMISSION_WORKSPACE = 'runs';
const MAX_TOOL_SEQUENCE_LENGTH = 1_000;
const MAX_TOOL_NAME_LENGTH = 200;

/** A run that the caller may read. */
export interface VisibleRun extends Omit<RunRecord, 'tokenHash'> {
  status: RunStatus;
  /** A prefix of the first message. */
  message?: string;
  finishedAt?: string;
  toolSequence: string[];
  /** The most recently active skills, including those that the caller may not read. */
  activeSkillNames: string[];
}

export interface RunQuery extends PageRequest {
  agent?: Address;
  user?: string | null;
  status?: RunStatus | null;
}

/** Returns the runs that exist and that the caller may read, in the order of `ids`. */
export async function findRuns(caller: Caller, ids: readonly string[]): Promise<VisibleRun[]> {
  const runs = (await findStoredRuns(caller, ids.filter(isSortableId))).map(createVisibleRun);
  if (caller.principal.isAdmin || runs.every((run) => isCallerRun(caller, run))) return runs;
  const agentIds = await listAgentsWithReadableRuns(caller);
  return runs.filter((run) => isCallerRun(caller, run) || agentIds.includes(run.agentId));
}

/** Returns a page of the runs that the caller may read, newest first. */
export async function listRuns(caller: Caller, query: RunQuery): Promise<Page<VisibleRun>> {
  const { status, after } = query;
  const pageSize = validatePageSize(query.first);
  if (after && !isSortableId(after)) throw createInvalidCursorError(after);
  const agent = query.agent ? await caller.findNode(query.agent) : undefined;
  if (query.agent && agent?.nodeType !== AGENT) throw createNotFoundError(query.agent, 'agent');
  const filter = { agentId: agent?.id, user: query.user ?? undefined };
  const scope = await resolveRunScope(caller, filter);
  const runs = await listStoredRuns(caller, {
    ...filter,
    scope,
    status,
    after,
    limit: pageSize + 1,
  });
  return buildPage(runs.map(createVisibleRun), pageSize, ({ id }) => id);
}

/** Yields the tenant's successful runs in pages, newest first. */
export async function* iterateSuccessfulRuns(admin: Caller): AsyncGenerator<VisibleRun[]> {
  requireAdmin(admin.principal, 'read every run');
  const query: RunQuery = { status: 'SUCCESS', first: MAX_PAGE_SIZE };
  for (;;) {
    const { nodes, pageInfo } = await listRuns(admin, query);
    yield nodes;
    if (!pageInfo.hasNextPage) return;
    query.after = pageInfo.endCursor;
  }
}

/** Stores the outcome of a run. The caller must be the run's token, its user or an admin. */
export async function finishRun(
  caller: Caller,
  request: { id?: string | null; outcome: RunOutcome; toolSequence?: string[] | null },
): Promise<VisibleRun> {
  const toolSequence = request.toolSequence ?? [];
  validateToolSequence(toolSequence);
  const id = request.id ?? requireActiveRun(caller).record.id;
  if (id !== getActiveRunId(caller)) {
    const [run] = await findRuns(caller, [id]);
    if (!run) {
      throw new ApplicationError(
        'NOT_FOUND',
        'there is no run with this id; see "skillgraph runs"',
      );
    }
    if (!caller.principal.isAdmin && !isCallerRun(caller, run)) {
      throw createForbiddenError('finish this run', 'only its token, its user and an admin may');
    }
  }
  const completion = { finishedAt: new Date().toISOString(), toolSequence };
  const finishedRun = await setRunOutcome(caller, id, request.outcome, completion);
  if (finishedRun) return createVisibleRun(finishedRun);
  throw new ApplicationError(
    'CONFLICT',
    `the run ${id} has ended already; its outcome cannot change`,
  );
}

function validateToolSequence(toolNames: string[]): void {
  const longNameIndex = toolNames.findIndex((name) => name.length > MAX_TOOL_NAME_LENGTH);
  if (toolNames.length <= MAX_TOOL_SEQUENCE_LENGTH && longNameIndex === -1) return;
  const message =
    longNameIndex === -1
      ? `toolSequence is over the limit of ${MAX_TOOL_SEQUENCE_LENGTH} names (it has ${toolNames.length})`
      : `toolSequence[${longNameIndex}] is over the limit of ${MAX_TOOL_NAME_LENGTH} characters`;
  throw new ApplicationError('LIMIT_EXCEEDED', `${message}; truncate it`);
}

function isCallerRun(caller: Caller, run: VisibleRun): boolean {
  const { claim, userId } = caller.principal;
  return claim.kind === 'user' ? run.user === userId : run.id === getActiveRunId(caller);
}

/** Returns index ranges that cover the filter and contain only runs that the caller may read. */
async function resolveRunScope(
  caller: Caller,
  { agentId, user }: Pick<RunRangeQuery, 'agentId' | 'user'>,
): Promise<RunRangeQuery['scope']> {
  const { isAdmin, claim, userId } = caller.principal;
  if (isAdmin && user !== undefined) return { agentIds: [], user };
  if (isAdmin) return agentId ? { agentIds: [agentId] } : 'tenant';
  return {
    agentIds: (await listAgentsWithReadableRuns(caller)).filter((id) => !agentId || id === agentId),
    user: claim.kind === 'user' ? userId : undefined,
  };
}

/**
 * Returns the ids of the agents whose runs a user's roles can read. The permission must name the
 * workspace, so that a permission on all workspaces does not expose other users' conversations.
 */
async function listAgentsWithReadableRuns(caller: Caller): Promise<string[]> {
  const { claim, policy } = caller.principal;
  const [subject] = policy.subjects;
  const permissions = subject?.permissions.filter(
    ({ definition, hasFieldRestriction }) =>
      definition.workspace === RUN_PERMISSION_WORKSPACE && !hasFieldRestriction,
  );
  if (claim.kind !== 'user' || !subject || !permissions?.length) return [];
  const canReadRuns = (agent: VisibleNode): boolean => {
    const node = { ...getUnmaskedNode(agent), workspace: RUN_PERMISSION_WORKSPACE };
    return permissions.some((permission) => !permission.findMismatch('read', node, subject.auth));
  };
  const agentsById = await loadReadableNodesByType(caller, AGENT);
  return [...agentsById.values()].filter(canReadRuns).map(({ id }) => id);
}

function createVisibleRun(run: StoredRun): VisibleRun {
  const { tokenHash: _, ...record } = run.record;
  return {
    ...record,
    status: run.outcome ?? (Date.parse(record.expiresAt) > Date.now() ? 'RUNNING' : 'EXPIRED'),
    message: run.message,
    finishedAt: run.finishedAt,
    toolSequence: run.toolSequence ?? [],
    activeSkillNames: [...new Set(run.activeSkills.map((skill) => parseActiveSkill(skill).name))],
  };
}
