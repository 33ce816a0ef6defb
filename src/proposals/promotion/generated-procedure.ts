import { renderSkill } from '../../formats/render-skill.ts';
import { slugifySkillName } from '../../formats/skill-name.ts';
import { computeConsensusSteps, type ProcedureStep } from './consensus-steps.ts';
import { extractTrigger } from './extract-trigger.ts';
import type { RunSample } from './run-sample.ts';

/** A sample of this size is representative of a cluster of any size. */
const MAX_SAMPLE_SIZE = 100;
/** A step that occurs in a smaller fraction of the runs is rendered as optional. */
const MIN_REQUIRED_STEP_FRACTION = 0.8;
const MAX_BASE_NAME_LENGTH = 56;
const MAX_DESCRIPTION_LENGTH = 1_024;

/** The procedure that the runs of a cluster have in common, without instance-specific data. */
export interface GeneratedProcedure {
  name: string;
  exampleRequests: string[];
  steps: ProcedureStep[];
  tools: string[];
}

/** Returns undefined if the runs have no consensus step. */
export function generateProcedure(runSamples: RunSample[]): GeneratedProcedure | undefined {
  const stride = Math.ceil(runSamples.length / MAX_SAMPLE_SIZE);
  const sample = runSamples.filter((_, index) => index % stride === 0);
  const steps = computeConsensusSteps(sample.map(({ tools }) => tools));
  if (steps.length === 0) return undefined;
  const tools = [...new Set(steps.map(({ tool }) => tool))];
  const { exampleRequests, keywords } = extractTrigger(sample);
  const slug =
    slugifySkillName(keywords.join(' ').replaceAll("'s", '')) ||
    slugifySkillName(tools.join(' ')) ||
    'promoted';
  return {
    name: slug.slice(0, MAX_BASE_NAME_LENGTH).replace(/-$/, ''),
    exampleRequests,
    steps,
    tools,
  };
}

/** Renders the procedure as the SKILL.md of a skill called `name`. */
export function renderProcedure(
  { exampleRequests, steps, tools }: GeneratedProcedure,
  name: string,
): string {
  const [trigger] = exampleRequests;
  const description = trigger
    ? `Use for requests like: ${exampleRequests.join('; ')}.`
    : `Use for requests that take ${tools.join(', ')}.`;
  const title = name.replaceAll('-', ' ').replace(/^./, (letter) => letter.toUpperCase());
  const lines = steps.map(({ tool, runFraction }, index) => {
    const instruction =
      runFraction >= MIN_REQUIRED_STEP_FRACTION ? 'Call' : 'If the request needs it, call';
    return `${index + 1}. ${instruction} \`${tool}\`.`;
  });
  return renderSkill({
    properties: {
      name,
      description: description.slice(0, MAX_DESCRIPTION_LENGTH),
      ...(trigger && { trigger }),
      tools_preferred: tools,
    },
    body: `# ${title}\n\n${lines.join('\n')}\n`,
  });
}
