import { useCallback, useState } from 'react';
import { Link } from 'wouter';
import { isProperties, type Json } from '../../formats/properties.ts';
import { useGraphqlQuery } from '../api/queries.ts';
import { LinkButton } from '../controls/button.tsx';
import { MessageInput } from '../controls/field.tsx';
import { useDebouncedValue } from '../controls/hooks.ts';
import { DescriptionList, List, Section } from '../controls/page.tsx';
import { Badge, ErrorNotice, Notice, QueryResult } from '../controls/status.tsx';
import { ORIGIN_LABELS } from '../library/origin.ts';
import { buildSkillUrl, buildUrl, useSearchParams } from '../shell/urls.ts';
import { getParentPath } from '../text/format.ts';
import { Markdown } from '../text/markdown.tsx';
import { RelativeTime } from '../text/relative-time.tsx';
import { Score, ScoredSkillRow } from './score.tsx';
import type { Skill } from './skill.ts';
import { UsedByList } from './used-by-list.tsx';

const SIMILAR_SKILLS_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    skill(path: $path, workspace: $workspace) { similar { score skill { name path workspace } } }
  }
`;
const VERSION_BODY_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $before: Int!) {
    skill(path: $path, workspace: $workspace) { versions(first: 1, before: $before) { number body } }
  }
`;
const MATCH_QUERY = /* GraphQL */ `
  query ($message: String!, $path: String!, $workspace: String) {
    matchSkills(message: $message, among: [$path], workspace: $workspace) { score }
  }
`;

export function OverviewTab({ skill }: { skill: Skill }) {
  const { path, workspace } = skill;
  const version = Number.parseInt(useSearchParams()[0].version ?? '', 10);
  const folder = getParentPath(path);
  return (
    <div className="with-aside">
      <article className="stack">
        {version < skill.version ? (
          <VersionBody skill={skill} versionNumber={version} />
        ) : (
          <SkillBody skill={skill} />
        )}
      </article>
      <div className="stack loose">
        <DescriptionList
          entries={{
            Folder: (
              <Link href={buildUrl('/', { folder })} className="link">
                {folder}
              </Link>
            ),
            Origin: ORIGIN_LABELS[skill.origin],
            Package: skill.package,
            Version: skill.version,
            Author: skill.createdBy,
            Changed: <RelativeTime timestamp={skill.updatedAt} />,
            'Last used': skill.usage.lastUsedAt ? (
              <RelativeTime timestamp={skill.usage.lastUsedAt} />
            ) : (
              'Never'
            ),
          }}
        />
        <Frontmatter properties={skill.properties} />
        <MatchPreview skill={skill} />
        <Section title="Used by">
          <UsedByList {...skill.usedBy} />
        </Section>
        <Section title="Similar skills">
          <QueryResult query={useGraphqlQuery(SIMILAR_SKILLS_QUERY, { path, workspace })}>
            {(data) => (
              <List emptyText="No similar skills.">
                {data.skill?.similar.map((match) => (
                  <ScoredSkillRow key={buildSkillUrl(match.skill)} {...match} />
                ))}
              </List>
            )}
          </QueryResult>
        </Section>
      </div>
    </div>
  );
}

function SkillBody({ skill: { body, files, path, workspace } }: { skill: Skill }) {
  const resolveFileUrl = useCallback(
    (file: string) =>
      files.some((skillFile) => skillFile.path === file)
        ? buildSkillUrl({ path, workspace }, { tab: 'files', file })
        : undefined,
    [files, path, workspace],
  );
  if (body === null)
    return <Notice tone="neutral">Your roles do not let you read its instructions.</Notice>;
  return body.trim() ? (
    <Markdown text={body} resolveFileUrl={resolveFileUrl} />
  ) : (
    <p className="muted">It has no instructions.</p>
  );
}

function VersionBody({ skill, versionNumber }: { skill: Skill; versionNumber: number }) {
  const { path, workspace } = skill;
  const currentVersionLink = (
    <LinkButton href={buildSkillUrl(skill)}>Show the current one</LinkButton>
  );
  return (
    <QueryResult
      query={useGraphqlQuery(VERSION_BODY_QUERY, { path, workspace, before: versionNumber + 1 })}
    >
      {(data) => {
        const version = data.skill?.versions[0];
        return (
          <>
            <Notice tone="warning" actions={currentVersionLink}>
              {version
                ? `These are the instructions of version ${versionNumber}.`
                : `There is no version ${versionNumber}.`}
            </Notice>
            {version && <SkillBody skill={{ ...skill, body: version.body }} />}
          </>
        );
      }}
    </QueryResult>
  );
}

function Frontmatter({ properties }: { properties: Json }) {
  const entries = Object.entries(isProperties(properties) ? properties : {}).filter(
    ([key]) => !['name', 'description', 'enabled'].includes(key),
  );
  if (entries.length === 0) return null;
  return (
    <Section title="Frontmatter">
      <dl className="frontmatter">
        {entries.map(([key, value]) => (
          <div key={key}>
            <dt className="mono muted">{key}</dt>
            <dd>{formatPropertyValue(value)}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function formatPropertyValue(value: Json): string {
  if (Array.isArray(value)) return value.map(formatPropertyValue).join(', ');
  if (!isProperties(value)) return String(value);
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${formatPropertyValue(item)}`)
    .join('\n');
}

function MatchPreview({ skill: { path, workspace } }: { skill: Skill }) {
  const [inputText, setInputText] = useState('');
  const message = useDebouncedValue(inputText.trim(), 120);
  const { data, error } = useGraphqlQuery(
    MATCH_QUERY,
    { message, path, workspace },
    { enabled: !!message, keepPrevious: true },
  );
  const match = data?.matchSkills[0];
  return (
    <Section title="Would it match?">
      <MessageInput value={inputText} onValueChange={setInputText} />
      <ErrorNotice error={error} />
      {message && data && (
        <output className="row">
          <Badge tone={match ? 'success' : 'neutral'}>{match ? 'Matches' : 'No match'}</Badge>
          {match && <Score score={match.score} />}
        </output>
      )}
    </Section>
  );
}
