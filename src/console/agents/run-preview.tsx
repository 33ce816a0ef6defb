import type { OperationData, OperationVariables } from '../../client/connection.ts';
import { useGraphqlQuery } from '../api/queries.ts';
import { MessageInput } from '../controls/field.tsx';
import { useDebouncedValue } from '../controls/hooks.ts';
import { List, Section } from '../controls/page.tsx';
import { Badge, ErrorNotice } from '../controls/status.tsx';
import { ScoredSkillRow } from '../skill/score.tsx';
import type { Agent, Grant, Step } from './agent.ts';

const RUN_PREVIEW_QUERY = /* GraphQL */ `
  query ($run: StartRunInput!, $message: String!, $agent: String, $workspace: String, $among: [String!]) {
    matchSkills(message: $message, agent: $agent, workspace: $workspace, among: $among, first: 5) {
      score skill { name path workspace }
    }
    previewRun(input: $run) { prompt notices tools { name } skills { name } }
  }
`;

interface RunPreview {
  result: OperationData<typeof RUN_PREVIEW_QUERY> | undefined;
  error: Error | null;
}

/** Previews the prompt and matches of a run for `inputText`. Stores no run and counts no usage. */
export function useRunPreview(
  inputText: string,
  { path, workspace }: Agent,
  step: Step | undefined,
  grant: Grant,
): RunPreview {
  const message = useDebouncedValue(inputText.trim(), 120);
  const variables: OperationVariables<typeof RUN_PREVIEW_QUERY> = step
    ? {
        message,
        run: { message, step: { flow: step.flow, id: step.id } },
        among: grant.skills.slice(0, 1000).map(({ skill }) => skill.path),
      }
    : { message, run: { message, agent: path, workspace }, agent: path, workspace };
  const { data, error } = useGraphqlQuery(RUN_PREVIEW_QUERY, variables, {
    enabled: message !== '',
    keepPrevious: true,
  });
  return message ? { result: data, error } : { result: undefined, error: null };
}

export function RunPreviewSection(
  props: RunPreview & { message: string; onMessageChange(message: string): void },
) {
  const { result, error, message, onMessageChange } = props;
  return (
    <Section title="Try a message">
      <MessageInput value={message} onValueChange={onMessageChange} />
      <ErrorNotice error={error} />
      {result && (
        <List emptyText="No skill reaches the match threshold.">
          {result.matchSkills.map((match) => (
            <ScoredSkillRow key={match.skill.path} {...match}>
              {result.previewRun.skills.some(({ name }) => name === match.skill.name) && (
                <Badge tone="success">In the prompt</Badge>
              )}
            </ScoredSkillRow>
          ))}
        </List>
      )}
    </Section>
  );
}
