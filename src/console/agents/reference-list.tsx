import { ArrowDown, ArrowUp, Boxes, FileText, Folder, Link2Off, Plus, X } from 'lucide-react';
import { useState } from 'react';
import { getFileName } from '../../common/relative-path.ts';
import { useGraphqlQuery } from '../api/queries.ts';
import { Button, IconButton } from '../controls/button.tsx';
import { List, Section } from '../controls/page.tsx';
import { createLabelFilter, Picker, type PickerOption } from '../controls/picker.tsx';
import { Badge } from '../controls/status.tsx';
import { useFolders } from '../library/folder-filter.tsx';
import { useSkillSuggestions } from '../library/skill-suggestions.ts';
import type { NodeLocation } from '../shell/urls.ts';
import type { Agent } from './agent.ts';
import { useGrantSkill } from './grant-skill.ts';
import { useReferenceEdits } from './reference-edits.ts';

const BUNDLES_QUERY = /* GraphQL */ `
  query { nodes(nodeType: "raisin:Bundle", first: 200) { nodes { name path workspace description } } }
`;

const NODE_TYPE_ICONS: Partial<Record<string, typeof Folder>> = {
  'raisin:Folder': Folder,
  'raisin:Bundle': Boxes,
};

/**
 * The skills, folders and bundles that `agent` references. On a name conflict, the first applies.
 */
export function ReferenceList({ agent }: { agent: Agent }) {
  const [isAdding, setIsAdding] = useState(false);
  const { moveReference, removeReference } = useReferenceEdits(agent);
  const references = agent.references.filter(({ property }) => property === 'skills');
  const canEdit = agent.allowed.includes('UPDATE');
  const addButton = canEdit && (
    <Button icon={Plus} onClick={() => setIsAdding(true)}>
      Add
    </Button>
  );
  return (
    <Section title="Skill references" actions={addButton}>
      <List emptyText="The agent has no skill references.">
        {references.map((reference, index) => {
          const { target, node, version } = reference;
          const Icon = node ? (NODE_TYPE_ICONS[node.nodeType] ?? FileText) : Link2Off;
          const isDuplicate =
            references.findIndex((candidate) => candidate.target === target) < index;
          return (
            <li key={isDuplicate ? `${target} ${index}` : target}>
              <Icon />
              <span className="grow truncate" title={target}>
                <span className="strong">{node?.name ?? getFileName(target)}</span>{' '}
                <span className="muted">{target}</span>
              </span>
              {version !== null && <Badge>Pinned to v{version}</Badge>}
              {canEdit && (
                <span className="row row-actions nowrap">
                  <IconButton
                    icon={ArrowUp}
                    label={`Move ${target} up`}
                    disabled={index === 0}
                    onClick={() => moveReference(reference, -1)}
                  />
                  <IconButton
                    icon={ArrowDown}
                    label={`Move ${target} down`}
                    disabled={index === references.length - 1}
                    onClick={() => moveReference(reference, 1)}
                  />
                  <IconButton
                    icon={X}
                    label={`Remove ${target}`}
                    onClick={() => removeReference(reference)}
                  />
                </span>
              )}
            </li>
          );
        })}
      </List>
      {isAdding && <ReferencePicker agent={agent} onClose={() => setIsAdding(false)} />}
    </Section>
  );
}

function ReferencePicker({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const [searchText, setSearchText] = useState('');
  const grantSkill = useGrantSkill();
  const skillQuery = useSkillSuggestions(searchText);
  const { paths } = useFolders(searchText, '/');
  const bundles = useGraphqlQuery(BUNDLES_QUERY, {}).data?.nodes.nodes ?? [];
  const buildOption = (
    node: Required<NodeLocation> & { name: string },
    icon: PickerOption['icon'],
    label: string,
    detail: string,
  ): PickerOption => ({
    id: `${node.workspace}:${node.path}`,
    onSelect: () => grantSkill(agent, node),
    icon,
    label,
    detail,
  });
  const folderOptions = (searchText.startsWith('/') ? paths : []).map((path) =>
    buildOption(
      { path, workspace: 'functions', name: path },
      Folder,
      path,
      'All descendant skills',
    ),
  );
  const containerOptions = [
    ...folderOptions,
    ...bundles.map((bundle) => buildOption(bundle, Boxes, `@${bundle.name}`, bundle.description)),
  ];
  const options = [
    ...containerOptions.filter(createLabelFilter(searchText)).slice(0, 20),
    ...skillQuery.skills.map((skill) => buildOption(skill, FileText, skill.name, skill.path)),
  ].filter(
    ({ id }) => !agent.references.some(({ node }) => id === `${node?.workspace}:${node?.path}`),
  );
  return (
    <Picker
      title="Add a reference"
      placeholder="Find a skill, an @bundle or a /folder…"
      onSearchTextChange={setSearchText}
      query={skillQuery}
      searchText={searchText}
      options={options}
      onClose={onClose}
    />
  );
}
