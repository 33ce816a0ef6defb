import { createRequire } from 'node:module';
import { McpServer } from '@modelcontextprotocol/server';
import { SKILLS_LIST_METHOD, SkillsExtension } from '@modelcontextprotocol/server/ext/skills';
import { z } from 'zod';
import { getPrompt, listPrompts } from './prompts.ts';
import { type McpRequestContext, wrapMcpHandler } from './request-context.ts';
import { createMcpSkillSource } from './skill-source.ts';
import { callTool, listTools } from './tools.ts';

const { version } = createRequire(import.meta.url)('../../../package.json');
const PAGINATED_REQUEST_SCHEMA = { params: z.object({ cursor: z.string().optional() }) };
const NO_CACHE_OPTIONS = { ttlMs: 0, cacheScope: 'private' };
/** Some hosts show their model only the first line of the instructions. */
const INSTRUCTIONS_SUMMARY =
  'Skills: instructions for particular kinds of work. Search or list them, and load the one that fits.';
const NO_GRANT_INSTRUCTIONS =
  'This token is tied to no agent, so it is granted no skills. Connect with a token from "skillgraph token create --agent".';

/** Creates the server for one request. */
export function createMcpServer(
  requestContext: McpRequestContext,
  era: 'legacy' | 'modern',
): McpServer {
  const { grant } = requestContext;
  const source = createMcpSkillSource(requestContext);
  const mcpServer = new McpServer(
    { name: 'skillgraph', version },
    {
      instructions: grant
        ? INSTRUCTIONS_SUMMARY + grant.preamble + grant.getIndex().text
        : NO_GRANT_INSTRUCTIONS,
      capabilities: { resources: { listChanged: false } },
      extensions: [new SkillsExtension({ source })],
    },
  );
  const { server } = mcpServer;
  // Replaces the extension's handler, which validates every entry on every request and so dominates
  // the cost of a listing. Each entry was validated when its `SkillDirectory` was built.
  server.setRequestHandler(
    SKILLS_LIST_METHOD,
    PAGINATED_REQUEST_SCHEMA,
    async (params, context) => ({
      ...(await source.list(params, context)),
      ...(era === 'modern' && NO_CACHE_OPTIONS),
    }),
  );
  server.registerCapabilities({ tools: {}, prompts: {} });
  server.setRequestHandler(
    'tools/list',
    wrapMcpHandler(() => listTools(requestContext)),
  );
  server.setRequestHandler(
    'tools/call',
    wrapMcpHandler(({ params }) => callTool(requestContext, params)),
  );
  server.setRequestHandler('prompts/list', ({ params }) =>
    listPrompts(requestContext, params?.cursor),
  );
  server.setRequestHandler(
    'prompts/get',
    wrapMcpHandler(({ params }) => getPrompt(requestContext, params)),
  );
  return mcpServer;
}
