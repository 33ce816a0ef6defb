import { useGraphqlQuery } from '../api/queries.ts';
import { Page, Tabs } from '../controls/page.tsx';
import { Badge, QueryResult } from '../controls/status.tsx';
import { NotFound } from '../shell/not-found.tsx';
import { buildSkillUrl, useNodeLocation, useSearchParams } from '../shell/urls.ts';
import { SkillActions } from './actions.tsx';
import { FilesTab } from './files-tab.tsx';
import { OverviewTab } from './overview-tab.tsx';
import { SKILL_QUERY, type Skill } from './skill.ts';
import { UsageTab } from './usage-tab.tsx';
import { VersionsTab } from './versions-tab.tsx';

export default function SkillView() {
  return (
    <QueryResult query={useGraphqlQuery(SKILL_QUERY, useNodeLocation())}>
      {({ skill }) => (skill ? <SkillPage skill={skill} /> : <NotFound resourceName="skill" />)}
    </QueryResult>
  );
}

function SkillPage({ skill }: { skill: Skill }) {
  const [{ tab = '' }] = useSearchParams();
  const tabs = [
    { id: '', label: 'Overview', Panel: OverviewTab },
    { id: 'files', label: 'Files', count: skill.files.length + 1, Panel: FilesTab },
    { id: 'versions', label: 'Versions', count: skill.version, Panel: VersionsTab },
    { id: 'usage', label: 'Usage', Panel: UsageTab },
  ].map((definition) => ({
    ...definition,
    href: buildSkillUrl(skill, { tab: definition.id }),
    isCurrent: definition.id === tab,
  }));
  const Panel = tabs.find(({ isCurrent }) => isCurrent)?.Panel ?? OverviewTab;
  return (
    <Page
      title={skill.name}
      parent={{ label: 'Library', href: '/' }}
      titleSuffix={skill.enabled === false && <Badge tone="warning">Disabled</Badge>}
      actions={<SkillActions skill={skill} />}
    >
      <div className="stack">
        <div className="stack tight">
          <h2 className="title">{skill.name}</h2>
          <p className="lead">{skill.description}</p>
        </div>
        <Tabs label="Skill" tabs={tabs} />
      </div>
      <Panel skill={skill} />
    </Page>
  );
}
