import { type Connection, SkillgraphError } from '../client/connection.ts';
import { getErrorMessage } from '../common/errors.ts';
import {
  coerceProperties,
  coerceString,
  isProperties,
  type Json,
  type Properties,
} from '../formats/properties.ts';

const PARSE_ERROR_CODE = -32700;
const SERVER_ERROR_CODE = -32000;
const PROTOCOL_VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
/** The parameter that the `Mcp-Name` header repeats, by method. */
const NAME_PARAMETER_BY_METHOD = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

/**
 * Forwards each line of standard input to `/mcp`, and writes the responses to standard output. The
 * server is stateless and its responses are finite, so the SDK's transports would only add to the
 * start-up time.
 */
export async function runMcpBridge(connection: Connection): Promise<void> {
  for await (const line of readLines(process.stdin.setEncoding('utf8'))) {
    if (line.trim() === '') continue;
    // Not awaited, so that a slow response does not delay the next request.
    void forwardMessage(connection, line).then((responses) => {
      for (const response of responses) process.stdout.write(`${response}\n`);
    });
  }
}

/** `node:readline` also splits at U+2028, which is valid inside a JSON string. */
async function* readLines(input: AsyncIterable<string>): AsyncGenerator<string> {
  let partialLine = '';
  for await (const chunk of input) {
    const [firstPart, ...otherParts] = chunk.split('\n');
    const lines = [partialLine + firstPart, ...otherParts];
    partialLine = lines.pop() ?? '';
    yield* lines;
  }
  yield partialLine;
}

async function forwardMessage(connection: Connection, line: string): Promise<string[]> {
  const message = parseMessage(line);
  if (!message) {
    const errorMessage = 'the line is not a JSON object; send one JSON-RPC message per line';
    return [formatJsonRpcError(null, PARSE_ERROR_CODE, errorMessage)];
  }
  try {
    const response = await connection.sendRequest('/mcp', {
      method: 'POST',
      headers: buildMcpHeaders(message),
      body: line,
    });
    if (response.status === 202) return [];
    const text = await response.clone().text();
    if (response.headers.get('content-type')?.startsWith('text/event-stream')) {
      return text
        .split('\n')
        .flatMap((eventLine) => (eventLine.startsWith('data: {') ? eventLine.slice(6) : []));
    }
    const responseMessage = parseMessage(text);
    if (!responseMessage?.jsonrpc) return await connection.throwResponseError(response);
    if (responseMessage.id === message.id) return [text];
    const errorMessage = coerceString(coerceProperties(responseMessage.error).message);
    throw new SkillgraphError('BAD_INPUT', errorMessage ?? text);
  } catch (error) {
    console.error(`error: ${getErrorMessage(error)}`);
    return message.id === undefined
      ? []
      : [formatJsonRpcError(message.id, SERVER_ERROR_CODE, getErrorMessage(error))];
  }
}

/** Since protocol version 2026-07-28, a request repeats its version, method and name in headers. */
function buildMcpHeaders({ method, params }: Properties): Record<string, string> {
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const parameters = coerceProperties(params);
  const version = coerceString(coerceProperties(parameters._meta)[PROTOCOL_VERSION_KEY]);
  if (!version || typeof method !== 'string') return headers;
  const nameParameter = NAME_PARAMETER_BY_METHOD.get(method);
  const name = nameParameter && coerceString(parameters[nameParameter]);
  return {
    ...headers,
    'mcp-protocol-version': version,
    'mcp-method': method,
    ...(name !== undefined && { 'mcp-name': `=?base64?${Buffer.from(name).toString('base64')}?=` }),
  };
}

function parseMessage(text: string): Properties | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isProperties(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function formatJsonRpcError(id: Json, code: number, message: string): string {
  return JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } });
}
