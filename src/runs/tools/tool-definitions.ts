import { LOAD_SKILL_TOOL, type ToolDefinition } from '../../grants/tool-definition.ts';
import type { DocumentBucket } from './buckets.ts';

const SKILL_NAME_PARAMETER = { type: 'string', description: 'The name of the skill.' };
const QUERY_PARAMETER = {
  type: 'string',
  description: 'What you are looking for, in plain words.',
};

export const READ_SKILL_FILE = {
  name: 'read-skill-file',
  description: 'Read a file that comes with a skill, such as a template or a reference page.',
  inputSchema: {
    type: 'object',
    properties: {
      name: SKILL_NAME_PARAMETER,
      path: { type: 'string', description: "The file's path, as the skill lists it." },
      offset: LOAD_SKILL_TOOL.inputSchema.properties.offset,
    },
    required: ['name', 'path'],
  },
} satisfies ToolDefinition;

export const SEARCH_SKILLS = {
  name: 'search-skills',
  description:
    'Search all the skills that you may load, including those that your index does not list.',
  inputSchema: { type: 'object', properties: { query: QUERY_PARAMETER }, required: ['query'] },
} satisfies ToolDefinition;

export const LIST_SKILLS = {
  name: 'list_skills',
  description: 'List the name and description of every skill that you may use.',
  inputSchema: { type: 'object', properties: {} },
} satisfies ToolDefinition;

export const ACTIVATE_SKILL = {
  name: 'activate_skill',
  description:
    'Get the instructions and file list of a skill from list_skills. Call it before doing work that the skill covers.',
  inputSchema: {
    type: 'object',
    properties: {
      name: SKILL_NAME_PARAMETER,
      offset: LOAD_SKILL_TOOL.inputSchema.properties.offset,
    },
    required: ['name'],
  },
} satisfies ToolDefinition;

export function buildBucketToolDefinition({ name, toolName }: DocumentBucket): ToolDefinition {
  return {
    name: toolName,
    description: `Search the documents of "${name}" and get the passages that best answer a query.`,
    inputSchema: { type: 'object', properties: { query: QUERY_PARAMETER }, required: ['query'] },
  };
}
