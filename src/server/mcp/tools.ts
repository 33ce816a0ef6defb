import {
  type CallToolRequest,
  type CallToolResult,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import type { McpRequestContext } from './request-context.ts';

/** Lists the tools that Skillgraph executes for the caller. */
export async function listTools({
  toolExecutor,
  caller,
  grant,
}: McpRequestContext): Promise<ListToolsResult> {
  const tools = grant ? await toolExecutor.listTools(caller) : [];
  return {
    tools: tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: { ...inputSchema, type: 'object' },
    })),
  };
}

export async function callTool(
  context: McpRequestContext,
  { name, arguments: input = {} }: CallToolRequest['params'],
): Promise<CallToolResult> {
  const { tools } = await listTools(context);
  if (!tools.some((tool) => tool.name === name)) {
    const message = `there is no tool ${JSON.stringify(name)}; see tools/list`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  const { success, result } = await context.toolExecutor.callTool(context.caller, name, input);
  return { content: [{ type: 'text', text: JSON.stringify(result) }], isError: !success };
}
