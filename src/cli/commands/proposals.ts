import { type Command, Option } from 'commander';
import { addJsonCommand, collectOptionValues, parseCount } from './command-helpers.ts';

const DEFAULT_BUDGET_CHARACTERS = 48_000;

export function registerProposalCommands(program: Command): void {
  const importReviewCommands = () => import('../proposal-review.ts');

  addJsonCommand(program, 'proposals [id]', 'list the review queue, or show one proposal in full')
    .addOption(
      new Option('--status <status>', 'only proposals with this status')
        .choices(['pending', 'approved', 'rejected', 'superseded', 'all'])
        .default('pending'),
    )
    .option('--limit <count>', 'the maximum number of proposals', parseCount, 100)
    .action(async (id, options) =>
      id === undefined
        ? (await importReviewCommands()).printProposalList(options)
        : (await importReviewCommands()).printProposal(id, options),
    );

  addJsonCommand(program, 'approve <id>', 'publish a proposal')
    .addOption(new Option('--edit', 'change its SKILL.md in $EDITOR first').conflicts('content'))
    .option('--content <file>', 'publish this SKILL.md instead of the proposed one')
    .option('--to <path>', "a new skill's path, instead of /library/proposed/<name>")
    .option(
      '--grant <agent>',
      'grant a new skill to this agent instead (repeatable)',
      collectOptionValues,
    )
    .addOption(new Option('--grant-none', 'grant a new skill to no agent').conflicts('grant'))
    .action(async (id, options) => (await importReviewCommands()).runApproveCommand(id, options));

  addJsonCommand(program, 'reject <id>', 'reject a proposal')
    .requiredOption('--reason <text>', 'the reason, which the author can read')
    .action(async (id, options) => (await importReviewCommands()).runRejectCommand(id, options));

  addJsonCommand(
    program,
    'promote',
    'propose skills from recurring runs now, as the nightly job does',
  ).action(async (options) => (await importReviewCommands()).runPromoteCommand(options));

  addJsonCommand(
    program,
    'learn <sources...>',
    'draft a skill from code, Markdown and PDF files, and propose it',
  )
    .requiredOption('--goal <text>', 'what the skill should teach')
    .option('--name <name>', "the skill's name, instead of the model's choice")
    .option(
      '--budget <characters>',
      'the maximum length of source text to send',
      parseCount,
      DEFAULT_BUDGET_CHARACTERS,
    )
    .addHelpText(
      'after',
      '\nThe sources go to the OpenAI-compatible API at SKILLGRAPH_LLM_URL, with SKILLGRAPH_LLM_MODEL\nand, if it needs one, SKILLGRAPH_LLM_KEY.',
    )
    .action(async (sources, options) =>
      (await import('../learning/learn-skill.ts')).learnSkill(sources, options),
    );
}
