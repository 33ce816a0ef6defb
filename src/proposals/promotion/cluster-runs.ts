import type { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import { computeBlockingKeys, MAX_BLOCKING_KEYS } from './blocking-keys.ts';
import { ClusterEvaluator } from './cluster-evaluator.ts';
import { PostingLists } from './posting-lists.ts';
import { type EmbedFunction, type RunFeatures, RunSimilarity } from './run-similarity.ts';

// Comparing every pair would take quadratic time. Each run is instead compared with a bounded
// number of runs that share a blocking key. The links are merged in descending order of strength if
// the two clusters are similar on average. Later rounds repeat this with one run per cluster, which
// merges the clusters that different wordings of one request formed.

const MAX_MERGE_ROUNDS = 4;
const MAX_LINKS_PER_RUN = 4;
const MIN_LINK_SIMILARITY = 0.85;
const MAX_CANDIDATES_PER_KEY = { tools: 40, terms: 10 };
/** Links are bucket-sorted by strength. */
const STRENGTH_BUCKET_COUNT = 64;

interface ClusterableRun {
  message: string;
  tools: string[];
}

interface RunCluster {
  /** Indexes into the list of runs. */
  members: number[];
}

interface ClusteringOptions {
  minClusterSize: number;
  embedTexts?: EmbedFunction;
  scheduler: CooperativeScheduler;
}

/** Clusters `runs` by their messages and tools. Returns the largest cluster first. */
export async function clusterRuns<Run extends ClusterableRun>(
  runs: readonly Run[],
  { minClusterSize, embedTexts, scheduler }: ClusteringOptions,
): Promise<{ clusters: Run[][]; usesEmbeddings: boolean }> {
  const similarity = await RunSimilarity.create(runs, scheduler);
  const evaluator = await ClusterEvaluator.create(similarity, scheduler);
  const clusterer = new RunClusterer(similarity, evaluator, scheduler);
  if (embedTexts) await similarity.embedMessages(embedTexts, scheduler);
  for (let round = 0; round < MAX_MERGE_ROUNDS; round++) {
    if (!(await clusterer.mergeClusters(round))) break;
  }
  const memberLists: number[][] = [];
  await scheduler.forEach(clusterer.clusters, ({ members }) => {
    if (members.length >= minClusterSize && evaluator.isDistinctCluster(members))
      memberLists.push(members);
  });
  const clusters = memberLists
    .sort((a, b) => b.length - a.length)
    .map((members) => members.sort((a, b) => a - b).flatMap((index) => runs[index] ?? []));
  return { clusters, usesEmbeddings: similarity.usesEmbeddings };
}

class RunClusterer {
  readonly #similarity: RunSimilarity;
  readonly #evaluator: ClusterEvaluator;
  readonly #scheduler: CooperativeScheduler;
  readonly #clusterByRunIndex: RunCluster[];

  constructor(
    similarity: RunSimilarity,
    evaluator: ClusterEvaluator,
    scheduler: CooperativeScheduler,
  ) {
    this.#similarity = similarity;
    this.#evaluator = evaluator;
    this.#scheduler = scheduler;
    this.#clusterByRunIndex = similarity.features.map((_, runIndex) => ({ members: [runIndex] }));
  }

  get clusters(): RunCluster[] {
    return this.#clusterByRunIndex.filter(({ members }, runIndex) => members[0] === runIndex);
  }

  /** Runs one round, and returns whether it merged any clusters. */
  async mergeClusters(round: number): Promise<boolean> {
    let hasMerged = false;
    for (const links of (await this.#findLinks(round)).reverse()) {
      await this.#scheduler.forEach(links.keys(), (index) => {
        const a = this.#clusterByRunIndex[links[index] ?? 0];
        const b = this.#clusterByRunIndex[links[index + 1] ?? 0];
        if (index % 2 === 1 || !a || !b || a === b) return;
        if (!this.#evaluator.shouldMergeClusters(a.members, b.members)) return;
        const [smallerCluster, largerCluster] =
          a.members.length < b.members.length ? [a, b] : [b, a];
        for (const member of smallerCluster.members) {
          largerCluster.members.push(member);
          this.#clusterByRunIndex[member] = largerCluster;
        }
        hasMerged = true;
      });
    }
    return hasMerged;
  }

  /** Returns a flat list of run index pairs for each strength bucket, in ascending strength. */
  async #findLinks(round: number): Promise<number[][]> {
    const similarity = this.#similarity;
    const { clusters } = this;
    const links = Array.from({ length: STRENGTH_BUCKET_COUNT }, (): number[] => []);
    const postings = new PostingLists(clusters.length * MAX_BLOCKING_KEYS);
    // Singletons are compared with each other in round 0. Later, only clusters search for links.
    const singletons = clusters.filter(({ members }) => members.length === 1);
    const mergedClusters = clusters.filter(({ members }) => members.length > 1);
    await this.#scheduler.forEach([...singletons, ...mergedClusters], ({ members }) => {
      const runIndex = members[round % members.length] ?? 0;
      const features = similarity.features[runIndex];
      if (!features?.text.terms.length) return;
      const candidates = new Set<number>();
      const keys = computeBlockingKeys(features, similarity.firstSharedTerm);
      if (round === 0 || members.length > 1) {
        for (const key of keys.tools) {
          postings.collectEntries(key, MAX_CANDIDATES_PER_KEY.tools, candidates);
        }
        for (const key of keys.terms) {
          postings.collectEntries(key, MAX_CANDIDATES_PER_KEY.terms, candidates);
        }
      }
      for (const key of [...keys.tools, ...keys.terms]) postings.addEntry(key, runIndex);
      for (const { neighborIndex, strength } of this.#findNearestNeighbors(features, candidates)) {
        links[Math.min(STRENGTH_BUCKET_COUNT - 1, Math.floor(strength * 12))]?.push(
          runIndex,
          neighborIndex,
        );
      }
    });
    return links;
  }

  #findNearestNeighbors(
    features: RunFeatures,
    candidates: Set<number>,
  ): { neighborIndex: number; strength: number }[] {
    const similarity = this.#similarity;
    const neighbors: { neighborIndex: number; strength: number }[] = [];
    for (const neighborIndex of candidates) {
      const neighbor = similarity.features[neighborIndex];
      const toolSimilarity = neighbor ? similarity.computeToolSimilarity(features, neighbor) : 0;
      if (!neighbor || toolSimilarity < 1) continue;
      const messageSimilarity = similarity.computeMessageSimilarity(features, neighbor);
      if (messageSimilarity >= MIN_LINK_SIMILARITY)
        neighbors.push({ neighborIndex, strength: messageSimilarity * toolSimilarity });
    }
    return neighbors.sort((a, b) => b.strength - a.strength).slice(0, MAX_LINKS_PER_RUN);
  }
}
