import { requireAdmin } from '../access/authorization.ts';
import type { Caller } from '../access/caller.ts';
import type { Writer } from '../access/writer.ts';
import { saveTokens } from '../authentication/tokens.ts';
import { ApplicationError } from '../common/errors.ts';
import { isPermanentlyInvalid } from '../model/credential-validity.ts';
import type { RunRecord } from '../model/run-record.ts';
import { type Feed, listAllFeeds, saveFeeds } from '../storage/repositories/feed-repository.ts';
import {
  listUnfinishedRuns,
  setRunSuspension,
} from '../storage/repositories/suspension-repository.ts';
import type { TokenRecord } from '../storage/repositories/token-repository.ts';
import { listAllTokens } from '../storage/repositories/token-repository.ts';

/** A token, a feed or the token of an unfinished run. */
export interface CredentialSummary {
  id: string;
  type: 'TOKEN' | 'FEED' | 'RUN';
  /** The agent's path or the user's id. */
  owner: string;
  label?: string;
  createdAt: string;
}

interface CredentialSet {
  tokens: TokenRecord[];
  feeds: Feed[];
  runs: RunRecord[];
}

type CredentialPredicate = (credential: { id: string; hash?: string }) => boolean;

/** Suspends every stored credential of the tenant except the caller's, and returns them. */
export function suspendCredentials(caller: Caller): Promise<CredentialSummary[]> {
  return caller.runWrite(
    async (writer) => {
      requireAdmin(writer.principal, 'suspend credentials');
      const callerTokenHash = writer.principal.claim.token;
      const credentials = filterCredentials(
        await loadCredentials(writer, { isSuspended: false }),
        ({ hash }) => hash === undefined || hash !== callerTokenHash,
      );
      return saveSuspension(writer, credentials, new Date().toISOString());
    },
    { isRevocation: true },
  );
}

/** Resumes the suspended credentials with these `ids`, or with `all` every one, and returns them. */
export function resumeCredentials(
  caller: Caller,
  { ids = [], all }: { ids?: string[]; all: boolean },
): Promise<CredentialSummary[]> {
  return caller.runWrite(async (writer) => {
    requireAdmin(writer.principal, 'resume credentials');
    if (all === ids.length > 0) {
      const cause = `"all" is ${all} and "ids" has ${ids.length} elements`;
      throw new ApplicationError('BAD_INPUT', `${cause}; pass either the ids to resume or all`);
    }
    const requestedIds = new Set(ids);
    const credentials = filterCredentials(
      await loadCredentials(writer, { isSuspended: true }),
      ({ id }) => all || requestedIds.has(id),
    );
    const suspendedIds = new Set(summarizeCredentials(credentials).map(({ id }) => id));
    const unknownId = ids.find((id) => !suspendedIds.has(id));
    if (unknownId !== undefined) {
      const cause = `no suspended credential has the id ${JSON.stringify(unknownId.slice(0, 80))}, so none was resumed`;
      throw new ApplicationError('NOT_FOUND', `${cause}; see "skillgraph credentials suspended"`);
    }
    return saveSuspension(writer, credentials, undefined);
  });
}

export async function listSuspendedCredentials(caller: Caller): Promise<CredentialSummary[]> {
  requireAdmin(caller.principal, 'list suspended credentials');
  return summarizeCredentials(await loadCredentials(caller, { isSuspended: true }));
}

/** Omits revoked, expired and finished credentials, which cannot be suspended or resumed. */
async function loadCredentials(
  runner: Caller | Writer,
  { isSuspended }: { isSuspended: boolean },
): Promise<CredentialSet> {
  const isSelected = (credential: TokenRecord | Feed): boolean =>
    !isPermanentlyInvalid(credential) && Boolean(credential.suspendedAt) === isSuspended;
  const runs = await listUnfinishedRuns(runner, { isSuspended });
  return {
    tokens: (await listAllTokens(runner)).filter(isSelected),
    feeds: (await listAllFeeds(runner)).filter(isSelected),
    // `restore --no-tokens` clears the hash.
    runs: runs.filter(({ tokenHash }) => tokenHash !== ''),
  };
}

function filterCredentials(
  { tokens, feeds, runs }: CredentialSet,
  predicate: CredentialPredicate,
): CredentialSet {
  return {
    tokens: tokens.filter(predicate),
    feeds: feeds.filter(predicate),
    runs: runs.filter(predicate),
  };
}

/** Sets `suspendedAt`, or clears it when it is undefined, and audits each credential. */
async function saveSuspension(
  writer: Writer,
  credentials: CredentialSet,
  suspendedAt: string | undefined,
): Promise<CredentialSummary[]> {
  const tokens = credentials.tokens.map((token) => ({ ...token, suspendedAt }));
  const feeds = credentials.feeds.map((feed) => ({ ...feed, suspendedAt }));
  await saveTokens(writer, tokens);
  await saveFeeds(writer, feeds);
  await setRunSuspension(writer, credentials.runs, suspendedAt);
  const summaries = summarizeCredentials(credentials);
  await writer.appendAuditEvents(
    summaries.map(({ id, type, owner }) => ({
      action: `${type.toLowerCase()}.${suspendedAt ? 'suspend' : 'resume'}`,
      detail: `${id} for ${owner}`,
    })),
  );
  return summaries;
}

function summarizeCredentials({ tokens, feeds, runs }: CredentialSet): CredentialSummary[] {
  return [
    ...tokens.map(({ id, holder, label, createdAt }): CredentialSummary => {
      return { id, type: 'TOKEN', owner: holder, label, createdAt };
    }),
    ...feeds.map(({ id, agent, label, createdAt }): CredentialSummary => {
      return { id, type: 'FEED', owner: agent, label, createdAt };
    }),
    ...runs.map(({ id, agentPath, startedAt }): CredentialSummary => {
      return { id, type: 'RUN', owner: agentPath, createdAt: startedAt };
    }),
  ];
}
