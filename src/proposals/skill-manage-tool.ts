import { z } from 'zod';
import type { Caller } from '../access/caller.ts';
import { ApplicationError } from '../common/errors.ts';
import type { Properties } from '../formats/properties.ts';
import type { ToolDefinition } from '../grants/tool-definition.ts';
import { PROPOSAL_ACTIONS, type Proposal } from './proposal.ts';
import { readProposals } from './proposal-store.ts';
import { proposeChange } from './propose-change.ts';
import { isProposalAuthor } from './visibility.ts';

const MAX_SEARCHED_REJECTIONS = 50;

const createStringSchema = (description: string) => ({ type: 'string', description });

export const SKILL_MANAGE_TOOL = {
  name: 'skill_manage',
  description:
    'Propose a new skill, or a change to one of your skills, after working out a procedure worth keeping. A person reviews each proposal; nothing changes until they approve it. Leave out secrets and personal details.',
  inputSchema: {
    type: 'object',
    properties: {
      action: {
        type: 'string',
        enum: PROPOSAL_ACTIONS.map((action) => action.toLowerCase()),
        description:
          'create and edit take a whole SKILL.md. patch replaces old_string with new_string. write_file and remove_file take file_path.',
      },
      name: createStringSchema('The name of the skill: lower-case letters, digits and hyphens.'),
      content: createStringSchema(
        'A whole SKILL.md (frontmatter with name and description between "---" lines, then the instructions), or the text of file_path.',
      ),
      file_path: createStringSchema(
        'A file of the skill, such as references/api.md. patch defaults to SKILL.md.',
      ),
      old_string: createStringSchema(
        'The exact text to replace. It must match once, unless replace_all is set.',
      ),
      new_string: createStringSchema('The text that takes its place.'),
      replace_all: { type: 'boolean', description: 'Replace every match.' },
      note: createStringSchema('Why you propose this, for the reviewer.'),
      sources: {
        type: 'array',
        description:
          'If you learned the skill from files, their text. Commands, flags, paths and API names are checked against it.',
        items: {
          type: 'object',
          properties: { path: { type: 'string' }, text: { type: 'string' } },
          required: ['path', 'text'],
        },
      },
    },
    required: ['action', 'name'],
  },
} satisfies ToolDefinition;

const skillManageArgumentsSchema = z.object({
  action: z
    .string()
    .toUpperCase()
    .pipe(z.enum(PROPOSAL_ACTIONS, `use one of ${PROPOSAL_ACTIONS.join(', ').toLowerCase()}`)),
  name: z.string(),
  content: z.string().nullish(),
  file_path: z.string().nullish(),
  old_string: z.string().nullish(),
  new_string: z.string().nullish(),
  replace_all: z.boolean().nullish(),
  note: z.string().nullish(),
  sources: z.array(z.object({ path: z.string(), text: z.string() })).nullish(),
});

/** Errors that the model can correct are returned as a result with `success: false`. */
export async function executeSkillManage(caller: Caller, input: unknown): Promise<Properties> {
  const { data, error: parseError } = skillManageArgumentsSchema.safeParse(input);
  if (!data) {
    const issueMessages = parseError.issues
      .slice(0, 5)
      .map((issue) => `${issue.path.join('.') || 'arguments'}: ${issue.message}`);
    return { success: false, reason: 'bad_input', error: issueMessages.join('; ') };
  }
  try {
    const { proposal, content } = await proposeChange(caller, {
      ...data,
      filePath: data.file_path,
      oldString: data.old_string,
      newString: data.new_string,
      replaceAll: data.replace_all,
    });
    const findings = content.findings.map(
      ({ file, line, message }) => `${file}:${line}: ${message}`,
    );
    const rejectionReason = await findLastRejectionReason(caller, proposal);
    return {
      success: true,
      status: 'pending',
      id: proposal.id,
      message: `The change to ${proposal.subject.name} awaits review; it has no effect until a person approves it.`,
      ...(findings.length > 0 && { findings }),
      ...(rejectionReason && { earlier_rejection: rejectionReason }),
    };
  } catch (error) {
    if (!(error instanceof ApplicationError)) throw error;
    if (error.code === 'UNAVAILABLE' || error.code === 'UNAUTHENTICATED') throw error;
    return { success: false, reason: error.code.toLowerCase(), error: error.message };
  }
}

/**
 * A model does not remember earlier reviews, so it gets the last rejection reason for the skill.
 */
async function findLastRejectionReason(
  caller: Caller,
  { authorKey, subject }: Proposal,
): Promise<string | undefined> {
  const limit = MAX_SEARCHED_REJECTIONS;
  const rejectedProposals = await readProposals(caller, { status: 'REJECTED', authorKey, limit });
  return rejectedProposals.find(
    (proposal) =>
      proposal.subject.name === subject.name && isProposalAuthor(caller.principal, proposal),
  )?.decision?.reason;
}
