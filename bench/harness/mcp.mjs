const PROTOCOL_VERSION = '2026-07-28';

const REQUEST_METADATA = {
  'io.modelcontextprotocol/protocolVersion': PROTOCOL_VERSION,
  'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1' },
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Builds a request to the MCP endpoint of the server at `url`, for `runLoad` and `sendRequest`. */
export function buildMcpRequest(url, method, params, { token } = {}) {
  const name = method === 'skills/get' ? undefined : (params?.name ?? params?.uri);
  return {
    url: `${url}/mcp`,
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': PROTOCOL_VERSION,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method,
      params: { ...params, _meta: REQUEST_METADATA },
    }),
  };
}
