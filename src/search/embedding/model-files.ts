import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ApplicationError, getErrorMessage } from '../../common/errors.ts';
import type { LocalEmbeddingSettings } from '../../platform/config.ts';
import { logger } from '../../platform/logger.ts';

/** The paths of a model's files in a Hugging Face repository. */
export const MODEL_FILES = {
  tokenizer: 'tokenizer.json',
  tokenizerConfig: 'tokenizer_config.json',
  weights: 'onnx/model_quantized.onnx',
};

const DOWNLOAD_TIMEOUT_MS = 600_000;

/** Whether `model` is a Hugging Face repository (`owner/name`) and not a local directory. */
export function isHubModelName(model: string): boolean {
  return /^\w[\w.-]*\/\w[\w.-]*$/.test(model) && !existsSync(model);
}

/** Returns the directory of the model, after downloading any missing file. */
export async function ensureModelDirectory(
  settings: LocalEmbeddingSettings,
  signal: AbortSignal,
): Promise<string> {
  const { model, hubUrl, cacheDirectory } = settings;
  const directory = isHubModelName(model) ? join(cacheDirectory, model) : model;
  for (const file of Object.values(MODEL_FILES)) {
    if (existsSync(join(directory, file))) continue;
    if (!isHubModelName(model)) {
      throw new ApplicationError(
        'UNAVAILABLE',
        `the model directory ${directory} has no ${file}; add it, or unset SKILLGRAPH_EMBEDDING_MODEL`,
      );
    }
    logger.info({ model, file }, 'downloading the embedding model');
    await downloadFile(
      `${hubUrl}/${model}/resolve/main/${file}`,
      join(directory, file),
      signal,
    ).catch((error: unknown) => {
      throw new ApplicationError(
        'UNAVAILABLE',
        `${file} of ${model} could not be downloaded (${getErrorMessage(error)}); check the network, set HF_ENDPOINT to a mirror, or set SKILLGRAPH_EMBEDDING_MODEL to a directory that contains the model`,
      );
    });
  }
  return directory;
}

/** Creates `targetPath` atomically, so that two servers can download it concurrently. */
async function downloadFile(
  url: string,
  targetPath: string,
  abortSignal: AbortSignal,
): Promise<void> {
  const signal = AbortSignal.any([abortSignal, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]);
  const response = await fetch(url, { signal });
  if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
  await mkdir(dirname(targetPath), { recursive: true });
  const temporaryPath = `${targetPath}.${randomUUID()}.partial`;
  try {
    await writeFile(temporaryPath, response.body);
    await rename(temporaryPath, targetPath);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}
