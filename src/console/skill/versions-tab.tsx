import { History } from 'lucide-react';
import { Link } from 'wouter';
import { useGraphqlMutation, useGraphqlQuery, usePaginatedQuery } from '../api/queries.ts';
import { Button, LinkButton } from '../controls/button.tsx';
import { LoadMore } from '../controls/load-more.tsx';
import { FilterMenu } from '../controls/menu.tsx';
import { List } from '../controls/page.tsx';
import { Badge, QueryResult } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { buildSkillUrl, type NodeLocation, useSearchParams } from '../shell/urls.ts';
import { DiffList } from '../text/diff.tsx';
import { RelativeTime } from '../text/relative-time.tsx';
import { isEditable, type Skill } from './skill.ts';

const VERSIONS_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $after: Int) {
    skill(path: $path, workspace: $workspace) {
      versions(first: 30, before: $after) { number author createdAt source commit }
    }
  }
`;
const RESTORE_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $version: Int!) {
    restoreVersion(path: $path, workspace: $workspace, version: $version) { version }
  }
`;

export function VersionsTab({ skill }: { skill: Skill }) {
  const { path, workspace } = skill;
  const [params, updateParams] = useSearchParams();
  const query = usePaginatedQuery(VERSIONS_QUERY, { path, workspace }, (data) => {
    const nodes = data.skill?.versions ?? [];
    const endCursor = nodes.at(-1)?.number ?? 1;
    return { nodes, pageInfo: { hasNextPage: endCursor > 1, endCursor } };
  });
  const selectedVersion = Number(params.to) || skill.version;
  const comparedVersion =
    Number(params.from) || (selectedVersion > 1 ? selectedVersion - 1 : skill.version);
  const restoreMutation = useGraphqlMutation(RESTORE_MUTATION, {
    onSuccess: ({ restoreVersion }, { version }) => {
      updateParams({ to: '', from: '' });
      showToast(`Restored version ${version} as version ${restoreVersion?.version}`);
    },
  });
  const otherVersions = (query.data ?? []).filter(({ number }) => number !== selectedVersion);

  return (
    <QueryResult query={query}>
      {(versions) => (
        <div className="with-list">
          <div className="stack">
            <List>
              {versions.map(({ number, author, createdAt, source, commit }) => (
                <li key={number}>
                  <div className="grow">
                    <Link
                      href={buildSkillUrl(skill, { tab: 'versions', to: number })}
                      className="stretched-link strong"
                      aria-current={number === selectedVersion || undefined}
                    >
                      Version {number}
                    </Link>
                    <div className="truncate muted small">
                      <RelativeTime timestamp={createdAt} /> · {author}
                      {source && ` · imported${commit ? ` at ${commit.slice(0, 7)}` : ''}`}
                    </div>
                  </div>
                  {number === skill.version && <Badge tone="accent">Current</Badge>}
                </li>
              ))}
            </List>
            <LoadMore query={query} />
          </div>
          {comparedVersion === selectedVersion ? (
            <p className="muted">
              This is the only version. Each edit or import that changes it adds one.
            </p>
          ) : (
            <div className="stack">
              <div className="row wrap section-header">
                <h3>Version {selectedVersion}</h3>
                <FilterMenu
                  label="Compared with"
                  value={String(comparedVersion)}
                  options={Object.fromEntries(
                    otherVersions.map(({ number }) => [number, `version ${number}`]),
                  )}
                  onValueChange={(value) => updateParams({ from: value })}
                />
                <span className="grow" />
                <LinkButton href={buildSkillUrl(skill, { version: selectedVersion })}>
                  Read
                </LinkButton>
                {selectedVersion !== skill.version && isEditable(skill) && (
                  <Button
                    icon={History}
                    disabled={restoreMutation.isPending}
                    onClick={() =>
                      restoreMutation.mutate({ path, workspace, version: selectedVersion })
                    }
                  >
                    Restore version {selectedVersion}
                  </Button>
                )}
              </div>
              <VersionDiff
                nodeLocation={skill}
                from={Math.min(comparedVersion, selectedVersion)}
                to={Math.max(comparedVersion, selectedVersion)}
              />
            </div>
          )}
        </div>
      )}
    </QueryResult>
  );
}

const DIFF_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $from: Int!, $to: Int) {
    skill(path: $path, workspace: $workspace) { diff(from: $from, to: $to) { path status patch } }
  }
`;

export function VersionDiff({
  nodeLocation: { path, workspace },
  from,
  to,
}: {
  nodeLocation: NodeLocation;
  from: number;
  to: number;
}) {
  return (
    <QueryResult query={useGraphqlQuery(DIFF_QUERY, { path, workspace, from, to })}>
      {({ skill }) => <DiffList files={skill?.diff ?? []} />}
    </QueryResult>
  );
}
