import { requireAdmin } from '../../access/authorization.ts';
import type { Caller } from '../../access/caller.ts';
import type { Writer } from '../../access/writer.ts';
import { scanFile } from '../../analysis/findings.ts';
import { splitIntoChunks } from '../../common/chunks.ts';
import { buildNodeVersion } from '../../model/draft.ts';
import { SKILL } from '../../model/node.ts';
import { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import { iterateSuccessfulRuns } from '../../runs/run-history.ts';
import type { SearchService } from '../../search/search-service.ts';
import { listProposalPatterns } from '../../storage/repositories/proposal-repository.ts';
import { createProposalId, type Proposal } from '../proposal.ts';
import { buildProposedSkillAddress } from '../proposal-base.ts';
import { buildProposalDraft } from '../proposal-draft.ts';
import { insertProposals, type ProposalSubmission } from '../proposal-store.ts';
import { clusterRuns } from './cluster-runs.ts';
import { isCoveredByExistingSkill } from './coverage.ts';
import { findDuplicateSignatures } from './duplicate-signatures.ts';
import {
  type GeneratedProcedure,
  generateProcedure,
  renderProcedure,
} from './generated-procedure.ts';
import { createRunSample, type RunSample } from './run-sample.ts';

const PROMOTION_AUTHOR = 'promotion';
const MIN_CLUSTER_SIZE = 5;
const MAX_RUNS = 200_000;
const MAX_EVIDENCE_RUNS = 20;
const MAX_PENDING_PROMOTED = 500;
const INSERT_BATCH_SIZE = 25;

export interface PromotionReport {
  runs: number;
  groups: number;
  covered: number;
  alreadyProposed: number;
  deferred: number;
  semantic: boolean;
  proposals: Proposal[];
}

/** Identifies a proposed cluster after its runs are purged. The keys are in the storage format. */
interface ProposedPattern {
  name: string;
  phrasings: string[];
  tools: string[];
  evidence: string[];
}

interface PromotionCandidate {
  procedure: GeneratedProcedure;
  runSamples: RunSample[];
}

/** Proposes a skill for each cluster of at least `MIN_CLUSTER_SIZE` similar successful runs. */
export async function promoteRuns(
  admin: Caller,
  search: SearchService,
  signal?: AbortSignal,
): Promise<PromotionReport> {
  requireAdmin(admin.principal, 'promote runs');
  const scheduler = new CooperativeScheduler(signal);
  const runSamples = await loadRunSamples(admin, scheduler);
  const embedTexts = (texts: string[]) => search.embedTexts(texts);
  const options = { minClusterSize: MIN_CLUSTER_SIZE, embedTexts, scheduler };
  const { clusters, usesEmbeddings } = await clusterRuns(runSamples, options);
  const candidates: PromotionCandidate[] = [];
  await scheduler.forEach(clusters, (cluster) => {
    const procedure = generateProcedure(cluster);
    if (procedure) candidates.push({ procedure, runSamples: cluster });
  });

  const { patterns, pendingCount } = await loadProposedPatterns(admin);
  const uncitedCandidates = excludeCitedCandidates(candidates, patterns);
  const duplicates = await findDuplicateSignatures(
    uncitedCandidates.map(({ procedure }) => procedure),
    patterns.map(({ phrasings, tools }) => ({ exampleRequests: phrasings, tools })),
    options,
  );
  const counts = { covered: 0, deferred: 0 };
  const acceptedCandidates: PromotionCandidate[] = [];
  for (const candidate of uncitedCandidates) {
    if (duplicates.has(candidate.procedure)) continue;
    await scheduler.yieldToEventLoop();
    if (pendingCount + acceptedCandidates.length >= MAX_PENDING_PROMOTED) {
      counts.deferred++;
    } else if (
      await isCoveredByExistingSkill(admin, search, candidate.procedure, candidate.runSamples)
    ) {
      counts.covered++;
    } else {
      acceptedCandidates.push(candidate);
    }
  }

  const proposals: Proposal[] = [];
  for (const batch of splitIntoChunks(acceptedCandidates, INSERT_BATCH_SIZE)) {
    proposals.push(
      ...(await admin.runWrite((writer) => submitCandidates(admin, writer, batch, scheduler))),
    );
  }
  return {
    runs: runSamples.length,
    groups: candidates.length,
    covered: counts.covered,
    alreadyProposed: candidates.length - counts.covered - counts.deferred - proposals.length,
    deferred: counts.deferred,
    semantic: usesEmbeddings,
    proposals,
  };
}

async function loadRunSamples(
  admin: Caller,
  scheduler: CooperativeScheduler,
): Promise<RunSample[]> {
  const runSamples: RunSample[] = [];
  for await (const page of iterateSuccessfulRuns(admin)) {
    await scheduler.forEach(page, (run) => {
      const runSample = createRunSample(run);
      if (runSample) runSamples.push(runSample);
    });
    if (runSamples.length >= MAX_RUNS) break;
  }
  return runSamples;
}

async function loadProposedPatterns(
  runner: Caller | Writer,
): Promise<{ patterns: ProposedPattern[]; pendingCount: number }> {
  const rows = await listProposalPatterns(runner, PROMOTION_AUTHOR);
  return {
    patterns: rows.map(({ pattern }) => JSON.parse(pattern)),
    pendingCount: rows.filter(({ status }) => status === 'PENDING').length,
  };
}

/** Returns the candidates of which no run is evidence for an earlier proposal. */
function excludeCitedCandidates(
  candidates: PromotionCandidate[],
  patterns: ProposedPattern[],
): PromotionCandidate[] {
  const citedRunIds = new Set(patterns.flatMap(({ evidence }) => evidence));
  return candidates.filter(({ runSamples }) => !runSamples.some(({ id }) => citedRunIds.has(id)));
}

/** Checks the patterns again under the tenant lock, since another server may have added some. */
async function submitCandidates(
  admin: Caller,
  writer: Writer,
  candidates: PromotionCandidate[],
  scheduler: CooperativeScheduler,
): Promise<Proposal[]> {
  requireAdmin(writer.principal, 'promote runs');
  const { patterns } = await loadProposedPatterns(writer);
  const skills = (await admin.listVisibleNodes()).filter(({ nodeType }) => nodeType === SKILL);
  const usedNames = new Set([...patterns, ...skills].map(({ name }) => name));

  const submissions: ProposalSubmission[] = [];
  await scheduler.forEach(excludeCitedCandidates(candidates, patterns), (candidate) => {
    // The name must be unique, because a listed skill shadows an agent's other skills of that name.
    let name = candidate.procedure.name;
    for (let suffix = 2; usedNames.has(name); suffix++) {
      name = `${candidate.procedure.name}-${suffix}`;
    }
    usedNames.add(name);
    submissions.push(buildPromotionSubmission(candidate, name));
  });
  await insertProposals(writer, submissions);
  return submissions.map(({ proposal }) => proposal);
}

function buildPromotionSubmission(
  { procedure, runSamples }: PromotionCandidate,
  name: string,
): ProposalSubmission {
  const changes = { entry: renderProcedure(procedure, name), files: [] };
  const { draft } = buildProposalDraft(buildProposedSkillAddress(name), changes);
  const { node } = buildNodeVersion(draft, undefined, PROMOTION_AUTHOR, { origin: 'PROMOTED' });
  const evidence = runSamples.slice(0, MAX_EVIDENCE_RUNS).map(({ id }) => id);
  const { exampleRequests: phrasings, tools } = procedure;
  const missingTriggerNote =
    'No word of the messages was safe to copy. Write a trigger before approving.';
  return {
    proposal: {
      id: createProposalId(),
      status: 'PENDING',
      action: 'CREATE',
      origin: 'PROMOTED',
      author: PROMOTION_AUTHOR,
      authorKey: PROMOTION_AUTHOR,
      note: phrasings.length === 0 ? missingTriggerNote : undefined,
      createdAt: node.createdAt,
      subject: node,
      grantees: [...new Set(runSamples.map(({ agentId }) => agentId))],
      evidence,
      sources: [],
    },
    content: {
      ...changes,
      entryPath: draft.entry,
      body: draft.body,
      findings: scanFile(draft.entry, changes.entry),
    },
    pattern: JSON.stringify({ name, phrasings, tools, evidence } satisfies ProposedPattern),
  };
}
