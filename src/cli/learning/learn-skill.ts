import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { extractSupportingExcerpts } from '../../analysis/grounding.ts';
import { ApplicationError } from '../../common/errors.ts';
import { formatDiagnostic } from '../../formats/diagnostic.ts';
import { isSkillName } from '../../formats/skill-name.ts';
import { parseChatEndpoint } from '../../platform/config.ts';
import { connectToServer } from '../connect.ts';
import { formatProposal } from '../formatting/format-proposal.ts';
import { printResult, sanitizeTerminalText } from '../output.ts';
import { fetchProposal } from '../proposal-review.ts';
import { generateSkillDraft } from './generate-skill-draft.ts';
import { readSourceTexts } from './read-source-texts.ts';
import { selectExcerpts } from './select-excerpts.ts';

const MAX_GOAL_LENGTH = 2_000;
const MIN_BUDGET_CHARACTERS = 500;
const MAX_PRINTED_WARNINGS = 20;

interface LearnOptions {
  goal: string;
  name?: string;
  budget: number;
  json?: boolean;
}

export async function learnSkill(locations: string[], options: LearnOptions): Promise<void> {
  const { goal, name, budget } = options;
  validateLearnOptions(options);
  const endpoint = parseChatEndpoint();
  const server = await connectToServer();
  // Detects an invalid token before the slow model request.
  await server.executeQuery(/* GraphQL */ `query { proposals(first: 0) { nodes { id } } }`);

  const { sources, diagnostics } = await readSourceTexts(locations);
  for (const diagnostic of diagnostics.slice(0, MAX_PRINTED_WARNINGS)) {
    console.error(sanitizeTerminalText(`warning: ${formatDiagnostic(diagnostic)}`));
  }
  if (diagnostics.length > MAX_PRINTED_WARNINGS) {
    console.error(
      `warning: ${diagnostics.length - MAX_PRINTED_WARNINGS} more files or lines were skipped`,
    );
  }
  const excerpts = selectExcerpts(goal, sources, budget);
  const selectionLabel = excerpts === sources ? 'all' : 'the most relevant excerpts';
  console.error(
    sanitizeTerminalText(
      `Sending ${endpoint.model} ${selectionLabel} of ${sources.length} source file(s)`,
    ),
  );
  const draft = await generateSkillDraft(endpoint, { goal, excerpts, name });

  const sentPaths = new Set(excerpts.map(({ path }) => path));
  const supportingExcerpts = extractSupportingExcerpts(draft.content, sources).filter(
    ({ path, text }) => text !== '' || sentPaths.has(path),
  );
  const { proposeChange } = await server
    .executeQuery(
      /* GraphQL */ `mutation ($input: ProposeChangeInput!) { proposeChange(input: $input) { id } }`,
      { input: { action: 'CREATE', ...draft, note: goal, sources: supportingExcerpts } },
    )
    .catch((error: unknown) => {
      const draftPath = join(mkdtempSync(join(tmpdir(), 'skillgraph-draft-')), 'SKILL.md');
      writeFileSync(draftPath, draft.content);
      console.error(`The draft is in ${draftPath}.`);
      throw error;
    });
  printResult(options, await fetchProposal(server, proposeChange.id), formatProposal);
  if (!options.json) {
    console.log(`\nPublish it with: skillgraph approve ${proposeChange.id} [--edit]`);
  }
}

function validateLearnOptions({ goal, name, budget }: LearnOptions): void {
  if (goal.trim() === '' || goal.length > MAX_GOAL_LENGTH) {
    const cause = `--goal has ${goal.length} characters, and must be non-blank with at most ${MAX_GOAL_LENGTH}`;
    throw new ApplicationError('BAD_INPUT', `${cause}; describe what the skill should teach`);
  }
  if (name !== undefined && !isSkillName(name)) {
    const hint = 'use up to 64 lower-case letters, digits and single hyphens';
    throw new ApplicationError(
      'BAD_INPUT',
      `--name ${JSON.stringify(name.slice(0, 80))} is not a valid skill name; ${hint}`,
    );
  }
  if (budget < MIN_BUDGET_CHARACTERS) {
    throw new ApplicationError(
      'BAD_INPUT',
      `--budget ${budget} is too small; pass at least ${MIN_BUDGET_CHARACTERS} characters`,
    );
  }
}
