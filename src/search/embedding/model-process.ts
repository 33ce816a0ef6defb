/**
 * The entry point of the child process that `local-model.ts` starts, with the model directory as
 * its argument. It keeps inference off the server's event loop, and contains native crashes.
 */
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { availableParallelism, getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { getErrorMessage } from '../../common/errors.ts';
import { MODEL_FILES } from './model-files.ts';

/** `isInteractive` means that a request is waiting for the vectors of `texts`. */
export interface EmbeddingJob {
  id: number;
  texts: readonly string[];
  isInteractive: boolean;
}

/** The first reply has id 0 and is `ready` or `failed`. A job's reply is `vectors` or `failed`. */
export type ModelProcessReply =
  | { kind: 'ready'; digest: string }
  | { kind: 'vectors'; vectors: Float32Array[] }
  | { kind: 'failed'; stage: 'runtime' | 'model' | 'text'; message: string };

/** The sequence length that sentence-transformers models use. */
const MAX_TOKENS = 256;

type OnnxRuntime = typeof import('onnxruntime-node');

function sendReply(id: number, message: ModelProcessReply): void {
  if (process.connected) process.send?.([id, message]);
}

function createFailureHandler(
  id: number,
  stage: 'runtime' | 'model' | 'text',
): (error: unknown) => void {
  return (error) => sendReply(id, { kind: 'failed', stage, message: getErrorMessage(error) });
}

async function serveEmbeddingJobs(runtime: OnnxRuntime, modelDirectory: string): Promise<void> {
  const readJsonFile = async (file: string): Promise<object> =>
    JSON.parse(await readFile(join(modelDirectory, file), 'utf8'));
  const tokenizer = new Tokenizer(
    await readJsonFile(MODEL_FILES.tokenizer),
    await readJsonFile(MODEL_FILES.tokenizerConfig),
  );
  const weights = await readFile(join(modelDirectory, MODEL_FILES.weights));
  const session = await runtime.InferenceSession.create(weights, {
    // Leaves half of a small machine to the server and Neo4j. More than 2 threads gain little.
    intraOpNumThreads: availableParallelism() >= 4 ? 2 : 1,
    extra: { session: { intra_op: { allow_spinning: '0' } } },
  });

  // Texts are not batched, because the output of a quantized model depends on the whole batch.
  async function embedText(text: string): Promise<Float32Array> {
    const tokenIds: number[] = tokenizer.encode(text).ids;
    tokenIds.splice(MAX_TOKENS - 1, tokenIds.length - MAX_TOKENS);
    const createTensor = (values: number[]): InstanceType<OnnxRuntime['Tensor']> =>
      new runtime.Tensor('int64', BigInt64Array.from(values, BigInt), [1, tokenIds.length]);
    const { last_hidden_state: hiddenStates } = await session.run({
      input_ids: createTensor(tokenIds),
      attention_mask: createTensor(tokenIds.map(() => 1)),
      token_type_ids: createTensor(tokenIds.map(() => 0)),
    });
    if (!(hiddenStates?.data instanceof Float32Array))
      throw new Error('the model has no output "last_hidden_state"');
    return sumTokenVectors(hiddenStates.data, hiddenStates.data.length / tokenIds.length);
  }

  process.on('message', createPriorityScheduler(embedText));
  sendReply(0, { kind: 'ready', digest: createHash('sha256').update(weights).digest('hex') });
}

/** Returns a job handler that embeds one text at a time, so that a query preempts a batch. */
function createPriorityScheduler(
  embedText: (text: string) => Promise<Float32Array>,
): (job: EmbeddingJob) => void {
  const vectorsByJob = new Map<EmbeddingJob, Float32Array[]>();
  async function processJobs(): Promise<void> {
    for (;;) {
      const jobs = [...vectorsByJob];
      const interactiveJobs = jobs.filter(([job]) => job.isInteractive);
      const nextJob =
        interactiveJobs.find(([job]) => job.texts.length === 1) ?? interactiveJobs[0] ?? jobs[0];
      if (!nextJob) return;
      const [job, vectors] = nextJob;
      const vector = await embedText(job.texts[vectors.length] ?? '').catch(
        createFailureHandler(job.id, 'text'),
      );
      if (vector && vectors.push(vector) < job.texts.length) continue;
      vectorsByJob.delete(job);
      if (vector) sendReply(job.id, { kind: 'vectors', vectors });
    }
  }
  return (job) => {
    if (vectorsByJob.set(job, []).size === 1) void processJobs();
  };
}

/** Mean pooling without the division, on which no cosine depends. */
function sumTokenVectors(hiddenStates: Float32Array, dimensionCount: number): Float32Array {
  const vector = new Float32Array(dimensionCount);
  for (let start = 0; start < hiddenStates.length; start += dimensionCount) {
    for (let index = 0; index < dimensionCount; index++) {
      vector[index] = (vector[index] ?? 0) + (hiddenStates[start + index] ?? 0);
    }
  }
  return vector;
}

// The niceness is only slightly above the server's, because queries wait for this process. At 10, a
// busy machine gives it a tenth of a core.
setPriority(Math.max(getPriority(), 2));
// SIGINT reaches the whole process group, and the server must finish its in-flight requests.
process.on('SIGINT', () => {});
process.on('disconnect', () => process.exit());
process.env.ORT_DISABLE_TELEMETRY = '1';
import('onnxruntime-node').then(
  (runtime) =>
    serveEmbeddingJobs(runtime, process.argv[2] ?? '').catch(createFailureHandler(0, 'model')),
  createFailureHandler(0, 'runtime'),
);
