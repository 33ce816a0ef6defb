import type { CooperativeScheduler } from '../../platform/cooperative-scheduler.ts';
import type { GeneratedProcedure } from './generated-procedure.ts';
import { type EmbedFunction, type RunFeatures, RunSimilarity } from './run-similarity.ts';

/** Example requests are typical messages, so they are more similar than those of arbitrary runs. */
const MIN_DUPLICATE_SIMILARITY = 1.4;

export type ClusterSignature = Pick<GeneratedProcedure, 'exampleRequests' | 'tools'>;

/** Returns the `signatures` that have the request and the tools of one of `existingSignatures`. */
export async function findDuplicateSignatures(
  signatures: ClusterSignature[],
  existingSignatures: ClusterSignature[],
  { embedTexts, scheduler }: { embedTexts: EmbedFunction; scheduler: CooperativeScheduler },
): Promise<Set<ClusterSignature>> {
  const duplicates = new Set<ClusterSignature>();
  if (signatures.length === 0 || existingSignatures.length === 0) return duplicates;
  const examples = [...signatures, ...existingSignatures].flatMap((signature) => {
    const { exampleRequests, tools } = signature;
    // Without example requests, the tool names serve as the message.
    const messages =
      exampleRequests.length > 0 ? exampleRequests : [tools.join(' ').replace(/[\W_]+/g, ' ')];
    return messages.map((message) => ({ signature, message, tools }));
  });
  const similarity = await RunSimilarity.create(examples, scheduler);
  await similarity.embedMessages(embedTexts, scheduler);
  const features = Map.groupBy(similarity.features, (_, index) => examples[index]?.signature);

  const isDuplicate = (runsA: RunFeatures[] = [], runsB: RunFeatures[] = []): boolean => {
    if (!runsA[0] || !runsB[0] || similarity.computeToolSimilarity(runsA[0], runsB[0]) < 1)
      return false;
    const scores = runsA.flatMap((a) =>
      runsB.map((b) => similarity.computeMessageSimilarity(a, b)),
    );
    return scores.reduce((sum, score) => sum + score) >= MIN_DUPLICATE_SIMILARITY * scores.length;
  };
  await scheduler.forEach(signatures, (signature) => {
    const runs = features.get(signature);
    if (existingSignatures.some((existing) => isDuplicate(runs, features.get(existing))))
      duplicates.add(signature);
  });
  return duplicates;
}
