import { type ChildProcess, fork } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { extname } from 'node:path';
import { ApplicationError } from '../../common/errors.ts';
import type { LocalEmbeddingSettings } from '../../platform/config.ts';
import type { EmbeddingModel } from './embedding-model.ts';
import { ensureModelDirectory, isHubModelName } from './model-files.ts';
import type { EmbeddingJob, ModelProcessReply } from './model-process.ts';

/** The extension is `.ts` when the server runs from its source, and `.js` in a build. */
const MODEL_PROCESS_SCRIPT_URL = new URL(
  `model-process${extname(import.meta.filename)}`,
  import.meta.url,
);

/** Downloads the model if it is not cached, and starts the child process that runs it. */
export async function openLocalModel(
  settings: LocalEmbeddingSettings,
  signal: AbortSignal,
): Promise<EmbeddingModel> {
  const modelDirectory = await ensureModelDirectory(settings, signal);
  signal.throwIfAborted();
  const modelProcess = new ModelProcess(modelDirectory, signal);
  const reply = await modelProcess.startupReply;
  if (reply.kind === 'ready') {
    return {
      id: `onnx:${reply.digest}`,
      batchSize: 32,
      embedTexts: (texts, isInteractive) => modelProcess.embedTexts(texts, isInteractive),
      close: () => modelProcess.stop(),
    };
  }

  modelProcess.stop();
  // Corrupt files would fail on every attempt. Deleting them makes the next attempt download them.
  if (reply.kind === 'failed' && reply.stage === 'model' && isHubModelName(settings.model)) {
    await rm(modelDirectory, { recursive: true, force: true });
  }
  throw createModelError(reply);
}

/** The child process and its pending jobs. Job id 0 is reserved for the startup reply. */
class ModelProcess {
  readonly startupReply: Promise<ModelProcessReply>;
  readonly #child: ChildProcess;
  readonly #pendingJobs = new Map<number, (reply: ModelProcessReply) => void>();
  #lastJobId = 0;
  #exitReply: ModelProcessReply | undefined;

  constructor(modelDirectory: string, signal: AbortSignal) {
    this.startupReply = new Promise((resolve) => this.#pendingJobs.set(0, resolve));
    this.#child = fork(MODEL_PROCESS_SCRIPT_URL, [modelDirectory], {
      execArgv: ['--max-semi-space-size=2'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      signal,
    });
    this.#child.on('message', ([id, reply]: [number, ModelProcessReply]) => {
      this.#pendingJobs.get(id)?.(reply);
      this.#pendingJobs.delete(id);
    });
    this.#child.on('error', (error) => this.#failPendingJobs(error.message));
    this.#child.on('exit', (code, signal) =>
      this.#failPendingJobs(`its process exited with ${signal ?? code}`),
    );
  }

  async embedTexts(texts: readonly string[], isInteractive: boolean): Promise<Float32Array[]> {
    const job: EmbeddingJob = { id: ++this.#lastJobId, texts, isInteractive };
    const reply =
      this.#exitReply ??
      (await new Promise<ModelProcessReply>((resolve) => {
        this.#pendingJobs.set(job.id, resolve);
        this.#child.send(job);
      }));
    if (reply.kind !== 'vectors') throw createModelError(reply);
    return reply.vectors;
  }

  stop(): void {
    this.#child.kill();
  }

  #failPendingJobs(message: string): void {
    this.#exitReply = { kind: 'failed', stage: 'text', message };
    for (const resolve of this.#pendingJobs.values()) resolve(this.#exitReply);
    this.#pendingJobs.clear();
  }
}

function createModelError(reply: ModelProcessReply): ApplicationError {
  const cause = reply.kind === 'failed' ? reply.message : `unexpected reply "${reply.kind}"`;
  return new ApplicationError(
    'UNAVAILABLE',
    reply.kind === 'failed' && reply.stage === 'runtime'
      ? `onnxruntime-node could not be loaded (${cause}); run "ONNXRUNTIME_NODE_INSTALL=skip npm install onnxruntime-node" where Skillgraph is installed, or set SKILLGRAPH_EMBEDDING_URL`
      : `the embedding model failed (${cause}); check that it is a BERT-style sentence model in ONNX form and that enough memory is available`,
  );
}
