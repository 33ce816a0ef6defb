import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import getRawBody from 'raw-body';
import { z } from 'zod';
import { getErrorMessage } from '../common/errors.ts';

/** An OpenAI-compatible API. `url` is its base URL, such as `http://localhost:11434/v1`. */
interface OpenAiEndpoint {
  url: string;
  apiKey: string | undefined;
}

type Transport = (url: string, request: RequestInit) => Promise<Response>;

interface OpenAiRequestOptions {
  /** Applies to each attempt, and includes reading the response body. */
  timeoutMs: number;
  /** Applies to transient HTTP statuses. A timeout or a connection error is never retried. */
  maxRetries: number;
  signal?: AbortSignal;
  transport?: Transport;
}

/** `body` is undefined if the response is not JSON. `detail` never contains the API key. */
type OpenAiResult =
  | { kind: 'success'; body: unknown }
  | { kind: 'httpError'; status: number; detail: string | undefined }
  | { kind: 'connectionError'; detail: string }
  | { kind: 'timeout' };

const errorDetailSchema = z.union([
  z.string(),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

/** Posts `body` as JSON to `path` of the endpoint. A failure is returned, not thrown. */
export async function postOpenAiRequest(
  { url, apiKey }: OpenAiEndpoint,
  path: string,
  body: object,
  { timeoutMs, maxRetries, signal, transport = fetch }: OpenAiRequestOptions,
): Promise<OpenAiResult> {
  const { OpenAI, APIError } = await import('openai');
  const redactApiKey = (text: string): string => (apiKey ? text.replaceAll(apiKey, '…') : text);
  // These replace the package's headers, which can contain values of OPENAI_* variables.
  const headers = {
    'content-type': 'application/json',
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  const retryController = new AbortController();
  let transportFailure: OpenAiResult | undefined;

  async function sendRequest(requestUrl: unknown, request: RequestInit = {}): Promise<Response> {
    try {
      const response = await transport(String(requestUrl), { ...request, headers });
      // The package's timeout ends when this function returns, so the body is read here.
      return new Response((await response.text()) || null, response);
    } catch (error) {
      transportFailure =
        request.signal?.aborted && !signal?.aborted
          ? { kind: 'timeout' }
          : { kind: 'connectionError', detail: redactApiKey(getErrorMessage(error)) };
      retryController.abort();
      throw error;
    }
  }

  try {
    // The package reads an OPENAI_* variable for each of these options that is undefined. It also
    // requires a key, so it gets a placeholder, which `sendRequest` does not send.
    const client = new OpenAI({
      baseURL: url,
      apiKey: 'placeholder',
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: 'off',
      timeout: timeoutMs,
      maxRetries,
      fetch: sendRequest,
    });
    const abortSignal = AbortSignal.any([retryController.signal, ...(signal ? [signal] : [])]);
    const response = await client.post(path, { body, signal: abortSignal }).asResponse();
    return { kind: 'success', body: await response.json().catch(() => undefined) };
  } catch (error) {
    if (error instanceof APIError && error.status !== undefined) {
      const detail = errorDetailSchema.transform(redactApiKey).safeParse(error.error).data;
      return { kind: 'httpError', status: error.status, detail };
    }
    const detail = redactApiKey(getErrorMessage(error));
    return transportFailure ?? { kind: 'connectionError', detail };
  }
}

/**
 * Creates a transport on `node:http`, because `fetch` rejects a response that takes more than five
 * minutes. The transport rejects a body of more than `maxResponseBytes`, and follows no redirect.
 */
export function createLongRunningTransport(maxResponseBytes: number): Transport {
  return async (url, { method, headers, body, signal }) => {
    const options = {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      signal: signal ?? undefined,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const protocol = url.startsWith('https:') ? https : http;
      protocol.request(url, options, resolve).on('error', reject).end(body);
    });
    const text = await getRawBody(response, { limit: maxResponseBytes, encoding: 'utf8' }).finally(
      () => response.destroy(),
    );
    return new Response(text || null, { status: response.statusCode });
  };
}

/** Returns the fix for an HTTP error. `variablePrefix` is the prefix of the endpoint's settings. */
export function getHttpErrorHint(status: number, variablePrefix: string): string {
  if (status === 401 || status === 403) return `check ${variablePrefix}_KEY`;
  if (status === 429) return 'retry later, or raise the rate limit or quota of the endpoint';
  if (status >= 500) return 'check the log of the endpoint';
  return `check ${variablePrefix}_URL and ${variablePrefix}_MODEL`;
}
