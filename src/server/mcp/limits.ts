import {
  isJSONRPCRequest,
  type JSONRPCErrorResponse,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import { MAX_LENGTH, measureJson } from '../../common/argument-limits.ts';

/** Returns an error response if `message` is a request whose `params` exceed a limit. */
export function validateMessageLimits(message: unknown): JSONRPCErrorResponse | undefined {
  if (!isJSONRPCRequest(message)) return undefined;
  const { id, method, params = {} } = message;
  for (const [name, value] of Object.entries(params)) {
    const maxLength = getMaxLength(method, name);
    const { error } = measureJson(`params.${name.slice(0, 64)}`, value, () => maxLength);
    if (!error) continue;
    const data = { code: 'LIMIT_EXCEEDED' };
    return {
      jsonrpc: '2.0',
      id,
      error: { code: ProtocolErrorCode.InvalidParams, message: error, data },
    };
  }
  return undefined;
}

function getMaxLength(method: string, parameter: string): number {
  // A client's description of itself can contain icons as data URIs.
  if (method === 'initialize' || parameter === '_meta') return MAX_LENGTH.file;
  if (parameter !== 'arguments') return MAX_LENGTH.default;
  // `ToolExecutor.callTool` applies the limit of each tool argument, and reports it to the model.
  return method === 'tools/call' ? MAX_LENGTH.file : MAX_LENGTH.message;
}
