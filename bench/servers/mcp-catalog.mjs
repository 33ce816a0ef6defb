// The MCP SDK's SkillCatalog, in memory and without authentication. Arguments: PORT DIRECTORY.
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { memorySkillFiles, SkillCatalog } from '@modelcontextprotocol/server/ext/skills';

const [port, directory] = process.argv.slice(2);
const files = readdirSync(directory)
  .map((name) => `${name}/SKILL.md`)
  .map((path) => [path, readFileSync(join(directory, path))]);
const skills = await SkillCatalog.load(memorySkillFiles(Object.fromEntries(files)));
const handleRequest = toNodeHandler(
  createMcpHandler(() => new McpServer({ name: 'bench', version: '1' }, { extensions: [skills] })),
);

createServer((request, response) =>
  request.url === '/ready' ? response.end() : handleRequest(request, response),
).listen(Number(port), '127.0.0.1');
