import { z } from 'zod';
import { ApplicationError } from '../../common/errors.ts';
import type { ChatEndpoint } from '../../platform/config.ts';
import {
  createLongRunningTransport,
  getHttpErrorHint,
  postOpenAiRequest,
} from '../../platform/openai-client.ts';

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

const MAX_RESPONSE_BYTES = 4 * 2 ** 20;
const MAX_ERROR_DETAIL_LENGTH = 300;

const chatCompletionSchema = z.object({
  choices: z.tuple(
    [z.object({ message: z.object({ content: z.string() }), finish_reason: z.string().nullish() })],
    z.unknown(),
  ),
});

/** Returns the text of the model's response to `messages`. */
export async function requestChatCompletion(
  endpoint: ChatEndpoint,
  messages: ChatMessage[],
): Promise<string> {
  const { model, timeoutMs } = endpoint;
  const result = await postOpenAiRequest(
    endpoint,
    '/chat/completions',
    { model, messages },
    { timeoutMs, maxRetries: 0, transport: createLongRunningTransport(MAX_RESPONSE_BYTES) },
  );
  switch (result.kind) {
    case 'success':
      return parseChatCompletion(result.body);
    case 'httpError':
      throw createHttpError(result.status, result.detail);
    case 'timeout':
      throw createEndpointError(
        `timed out after ${timeoutMs / 1_000} s`,
        'raise SKILLGRAPH_LLM_TIMEOUT, or lower --budget',
      );
    case 'connectionError':
      throw createEndpointError(
        `returned no usable response (${result.detail || 'no connection'})`,
        'check SKILLGRAPH_LLM_URL',
      );
  }
}

function parseChatCompletion(body: unknown): string {
  const choice = chatCompletionSchema.safeParse(body).data?.choices[0];
  if (!choice) {
    throw createEndpointError(
      'did not send a chat completion',
      'check that SKILLGRAPH_LLM_URL is an OpenAI-compatible API',
    );
  }
  if (choice.finish_reason === 'length') {
    throw createEndpointError(
      'truncated its response (finish_reason is "length")',
      'lower --budget, or give the model a larger context',
    );
  }
  return choice.message.content;
}

function createHttpError(status: number, detail: string | undefined): ApplicationError {
  // A 401 response can quote a part of the rejected key, which redaction would not match.
  const quote = detail && status !== 401 ? ` (${detail.slice(0, MAX_ERROR_DETAIL_LENGTH)})` : '';
  const hint =
    status === 400 || status === 413
      ? 'check SKILLGRAPH_LLM_MODEL, or lower --budget'
      : getHttpErrorHint(status, 'SKILLGRAPH_LLM');
  return createEndpointError(`returned HTTP ${status}${quote}`, hint);
}

function createEndpointError(cause: string, hint: string): ApplicationError {
  return new ApplicationError('UNAVAILABLE', `the model endpoint ${cause}; ${hint}`);
}
