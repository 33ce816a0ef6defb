import { z } from 'zod';
import { ApplicationError } from '../../common/errors.ts';
import type { EndpointEmbeddingSettings } from '../../platform/config.ts';
import { getHttpErrorHint, postOpenAiRequest } from '../../platform/openai-client.ts';
import type { EmbeddingModel } from './embedding-model.ts';

const embeddingResponseSchema = z.object({
  data: z.array(z.object({ index: z.number(), embedding: z.array(z.number()).min(1) })),
});

/** A search falls back to full-text ranking instead of waiting longer than this. */
const INTERACTIVE_RETRY_POLICY = { maxRetries: 0, timeoutMs: 3_000 };
const BACKGROUND_RETRY_POLICY = { maxRetries: 4, timeoutMs: 60_000 };
const INPUT_TOO_LARGE_STATUSES = [400, 413, 422];
/** Every model accepts a text of this length, so its rejection has another cause. */
const MIN_TRUNCATION_LENGTH = 200;

/** Creates a model that calls `POST /embeddings` of an OpenAI-compatible API. */
export function createEndpointModel(
  settings: EndpointEmbeddingSettings,
  signal: AbortSignal,
): EmbeddingModel {
  const embedTexts: EmbeddingModel['embedTexts'] = async (texts, isInteractive) => {
    // Truncation can split a surrogate pair, which strict JSON parsers reject.
    const input = texts.map((text) => text.toWellFormed());
    const retryPolicy = isInteractive ? INTERACTIVE_RETRY_POLICY : BACKGROUND_RETRY_POLICY;
    const result = await postOpenAiRequest(
      settings,
      '/embeddings',
      { model: settings.model, input, encoding_format: 'float' },
      { ...retryPolicy, signal },
    );
    if (result.kind === 'success') return parseEmbeddingResponse(result.body, texts.length);
    if (result.kind !== 'httpError') {
      const cause =
        result.kind === 'timeout' ? `timeout after ${retryPolicy.timeoutMs} ms` : result.detail;
      throw createEndpointError(`did not respond (${cause})`, 'check SKILLGRAPH_EMBEDDING_URL');
    }

    // Endpoints do not publish their limits on batch size and text length, so both are halved.
    if (INPUT_TOO_LARGE_STATUSES.includes(result.status)) {
      const [text = ''] = texts;
      if (texts.length > 1) {
        const middleIndex = texts.length >> 1;
        const firstHalf = await embedTexts(texts.slice(0, middleIndex), isInteractive);
        return [...firstHalf, ...(await embedTexts(texts.slice(middleIndex), isInteractive))];
      }
      if (text.length > MIN_TRUNCATION_LENGTH) {
        return embedTexts([text.slice(0, text.length >> 1)], isInteractive);
      }
    }
    // `result.detail` is omitted: it can quote the input, and every user can read this message.
    const hint = getHttpErrorHint(result.status, 'SKILLGRAPH_EMBEDDING');
    throw createEndpointError(`returned HTTP ${result.status}`, hint);
  };
  return { id: `${settings.url} ${settings.model}`, batchSize: 64, embedTexts, close: () => {} };
}

function parseEmbeddingResponse(body: unknown, textCount: number): Float32Array[] {
  const rows = embeddingResponseSchema.safeParse(body).data?.data.sort((a, b) => a.index - b.index);
  if (rows?.length !== textCount || rows.some((row, index) => row.index !== index)) {
    throw createEndpointError(
      `did not return one embedding for each of ${textCount} texts`,
      'check that SKILLGRAPH_EMBEDDING_URL is an OpenAI-compatible API',
    );
  }
  return rows.map(({ embedding }) => Float32Array.from(embedding));
}

function createEndpointError(cause: string, hint: string): ApplicationError {
  return new ApplicationError('UNAVAILABLE', `the embeddings endpoint ${cause}; ${hint}`);
}
