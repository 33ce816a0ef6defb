import type { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import { sampleEvenly } from '../../search/search-scope.ts';
import { computeToolKeys, MAX_TOOL_KEYS } from './blocking-keys.ts';
import { PostingLists } from './posting-lists.ts';
import type { RunFeatures, RunSimilarity } from './run-similarity.ts';

// Every similarity here is a mean over samples, on the scale where 1 is the threshold for two runs.

const CLUSTER_SAMPLE_SIZE = 6;
const MIN_TOOL_SIMILARITY = 0.9;
/** A rare tool set is itself a signal, so its runs need a lower message similarity. */
const MESSAGE_SIMILARITY_THRESHOLDS = {
  rareToolSet: { runCount: 12, minSimilarity: 0.7 },
  commonToolSet: { runCount: 100, minSimilarity: 1 },
};
/** Large clusters merge only if their mutual similarity is close to their internal similarity. */
const LARGE_CLUSTER_THRESHOLDS = {
  minSize: 3,
  minCombinedSize: 8,
  toolRatio: 0.8,
  messageRatio: 0.6,
  sufficientMessageSimilarity: 1.5,
};
/** A cluster is distinct if it reaches `minSimilarity`, or exceeds non-members by `minMargin`. */
const DISTINCT_CLUSTER_THRESHOLDS = { minSimilarity: 2.5, minMargin: 0.7 };
const MAX_NEIGHBORS_PER_KEY = 200;
/** The most similar non-members may be misassigned members, so this many are ignored. */
const NON_MEMBER_RANK = 3;

type SimilarityMethodName = 'computeToolSimilarity' | 'computeMessageSimilarity';

/** Evaluates clusters, each given as an array of run indexes, in bounded time. */
export class ClusterEvaluator {
  readonly #similarity: RunSimilarity;
  readonly #runsByToolKey: PostingLists;
  readonly #runCountByToolSet = new Map<number, number>();

  private constructor(similarity: RunSimilarity) {
    this.#similarity = similarity;
    this.#runsByToolKey = new PostingLists(similarity.features.length * MAX_TOOL_KEYS);
  }

  static async create(
    similarity: RunSimilarity,
    scheduler: CooperativeScheduler,
  ): Promise<ClusterEvaluator> {
    const evaluator = new ClusterEvaluator(similarity);
    await scheduler.forEach(similarity.features.entries(), ([index, features]) => {
      for (const key of computeToolKeys(features.tools)) {
        evaluator.#runsByToolKey.addEntry(key, index);
      }
      const runCount = evaluator.#getNeighborCount(features) + 1;
      evaluator.#runCountByToolSet.set(computeToolSetKey(features), runCount);
    });
    return evaluator;
  }

  /** Uses average linkage, so that a chain of neighbors cannot merge two different requests. */
  shouldMergeClusters(a: number[], b: number[]): boolean {
    const samples = [this.#sampleMembers(a), this.#sampleMembers(b)] as const;
    const [sampleA, sampleB] = samples;
    const computeInterClusterMean = (method: SimilarityMethodName): number =>
      computeMean(
        sampleA.flatMap((runA) => sampleB.map((runB) => this.#similarity[method](runA, runB))),
      );
    const toolSimilarity = computeInterClusterMean('computeToolSimilarity');
    if (toolSimilarity < MIN_TOOL_SIMILARITY) return false;
    const messageSimilarity = computeInterClusterMean('computeMessageSimilarity');
    const neighborCount = Math.max(...samples.flat().map((run) => this.#getNeighborCount(run)));
    if (messageSimilarity < computeMinMessageSimilarity(neighborCount)) return false;

    const { minSize, minCombinedSize, toolRatio, messageRatio, sufficientMessageSimilarity } =
      LARGE_CLUSTER_THRESHOLDS;
    if (Math.min(a.length, b.length) < minSize || a.length + b.length < minCombinedSize) {
      return true;
    }
    const computeIntraClusterMean = (method: SimilarityMethodName): number =>
      computeMean(samples.map((sample) => this.#computePairwiseMean(sample, method)));
    if (toolSimilarity < toolRatio * computeIntraClusterMean('computeToolSimilarity')) return false;
    const relativeThreshold = messageRatio * computeIntraClusterMean('computeMessageSimilarity');
    return messageSimilarity >= Math.min(sufficientMessageSimilarity, relativeThreshold);
  }

  /**
   * Among many runs with the same tools, some are similar by chance. A cluster of such runs has
   * non-members that are almost as similar as its members.
   */
  isDistinctCluster(members: number[]): boolean {
    const sample = this.#sampleMembers(members);
    const memberSimilarity = this.#computePairwiseMean(sample, 'computeMessageSimilarity');
    if (memberSimilarity >= DISTINCT_CLUSTER_THRESHOLDS.minSimilarity) return true;
    const neighborIndexes = new Set<number>();
    for (const key of new Set(sample.map(computeToolSetKey))) {
      this.#runsByToolKey.collectEntries(key, MAX_NEIGHBORS_PER_KEY, neighborIndexes);
    }
    for (const member of members) neighborIndexes.delete(member);
    const nonMemberSimilarities = [...neighborIndexes]
      .flatMap((index) => this.#similarity.features[index] ?? [])
      .map((nonMember) =>
        computeMean(
          sample.map((member) => this.#similarity.computeMessageSimilarity(member, nonMember)),
        ),
      )
      .sort((a, b) => b - a);
    const margin = memberSimilarity - Math.max(0, nonMemberSimilarities[NON_MEMBER_RANK] ?? 0);
    return margin >= DISTINCT_CLUSTER_THRESHOLDS.minMargin;
  }

  #computePairwiseMean(sample: RunFeatures[], method: SimilarityMethodName): number {
    return computeMean(
      sample.flatMap((a, index) =>
        sample.slice(0, index).map((b) => this.#similarity[method](a, b)),
      ),
    );
  }

  #getNeighborCount(features: RunFeatures): number {
    return this.#runCountByToolSet.get(computeToolSetKey(features)) ?? 0;
  }

  #sampleMembers(members: number[]): RunFeatures[] {
    return sampleEvenly(members, CLUSTER_SAMPLE_SIZE).flatMap(
      (index) => this.#similarity.features[index] ?? [],
    );
  }
}

/** Interpolates between the two thresholds on a logarithmic scale of `neighborCount`. */
function computeMinMessageSimilarity(neighborCount: number): number {
  const { rareToolSet: rare, commonToolSet: common } = MESSAGE_SIMILARITY_THRESHOLDS;
  const fraction =
    Math.log(neighborCount / rare.runCount) / Math.log(common.runCount / rare.runCount);
  const range = common.minSimilarity - rare.minSimilarity;
  return rare.minSimilarity + range * Math.min(1, Math.max(0, fraction));
}

function computeToolSetKey({ tools }: RunFeatures): number {
  return computeToolKeys(tools)[0] ?? 0;
}

function computeMean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
