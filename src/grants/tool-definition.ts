import type { Properties } from '../formats/properties.ts';

/** The definition of a tool that is sent to a model. */
export interface ToolDefinition {
  name: string;
  description?: string;
  /** JSON Schema; null for a tool that the host defines. */
  inputSchema: Properties | null;
}

export const LOAD_SKILL_TOOL = {
  name: 'load-skill',
  description:
    'Load the full instructions of a skill from your skill index. Call it before doing work that the skill covers.',
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The name of the skill, as the index lists it.' },
      offset: {
        type: 'integer',
        minimum: 0,
        description: 'The character to go on from, when an earlier answer was truncated.',
      },
    },
    required: ['name'],
  },
} satisfies ToolDefinition;
