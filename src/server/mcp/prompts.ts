import {
  type GetPromptRequest,
  type GetPromptResult,
  type ListPromptsResult,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import { isUserInvocable } from '../../delivery/invocation.ts';
import { getSkillsByName } from '../../delivery/skill-directory.ts';
import { truncateUtf16Text } from '../../delivery/skill-file.ts';
import { MAX_DESCRIPTION_LENGTH } from '../../formats/lint-skill.ts';
import { coerceString, getProperty } from '../../formats/properties.ts';
import { getDescription } from '../../model/node.ts';
import { type McpRequestContext, paginateByName } from './request-context.ts';

/** Lists a prompt for each skill that a user may invoke. Hosts offer them as slash commands. */
export function listPrompts({ grant }: McpRequestContext, cursor?: string): ListPromptsResult {
  const invocableSkills = [...getSkillsByName(grant).values()].filter(({ skill }) =>
    isUserInvocable(skill),
  );
  const { items, ...pageInfo } = paginateByName(invocableSkills, cursor);
  const prompts = items.map(({ name, skill }) => ({
    name,
    description: truncateUtf16Text(getDescription(skill), MAX_DESCRIPTION_LENGTH),
    arguments: [
      {
        name: 'arguments',
        description:
          coerceString(getProperty(skill.properties, 'argument-hint')) ?? 'What to use it on',
        required: false,
      },
    ],
  }));
  return { prompts, ...pageInfo };
}

export async function getPrompt(
  { skillLoader, caller }: McpRequestContext,
  { name, arguments: promptArguments }: GetPromptRequest['params'],
): Promise<GetPromptResult> {
  const text = await skillLoader.invokeSkill(caller, name, promptArguments?.arguments ?? '');
  if (text === null) {
    const message = `there is no prompt ${JSON.stringify(name)}; see prompts/list`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  return { messages: [{ role: 'user', content: { type: 'text', text } }] };
}
