import type { OperationData } from '../../client/connection.ts';
import { formatTableSection } from '../output.ts';

export const NODE_DETAILS_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    node(path: $path, workspace: $workspace) {
      __typename path nodeType name description enabled version origin package updatedAt
      properties body
      files { path size }
      references { property target version }
      ... on Skill { usedBy { agents { path } steps { flow id } bundles { path } } }
      ... on Agent {
        grant { skills { name source via } excluded { name reason detail } danglingTools }
      }
      ... on Flow { steps { id kind agent { path } } }
    }
  }`;

type NodeDetails = NonNullable<OperationData<typeof NODE_DETAILS_QUERY>['node']>;
type NodeSection = [title: string, rows: string[][]];

export function formatNode(node: NodeDetails): string {
  const attributes = [
    node.nodeType,
    `version ${node.version}`,
    node.package ? `from ${node.package}` : node.origin.toLowerCase(),
  ];
  if (node.enabled === false) attributes.push('disabled');
  const referenceRows = node.references.map(({ property, target, version }) => [
    property,
    version ? `${target} at version ${version}` : target,
  ]);
  const sections: NodeSection[] = [
    ['Files', node.files.map(({ path, size }) => [path, `${size} bytes`])],
    ['References', referenceRows],
    ...buildNodeTypeSections(node),
  ];
  return [
    `${node.path} (${attributes.join(', ')})`,
    node.description.trim(),
    ...sections.map(([title, rows]) => formatTableSection(title, rows)),
    node.body?.trim(),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function buildNodeTypeSections(node: NodeDetails): NodeSection[] {
  if (node.__typename === 'Skill') {
    const { agents, steps, bundles } = node.usedBy;
    const referrers = [...agents, ...bundles].map(({ path }) => [path]);
    return [['Used by', [...referrers, ...steps.map(({ flow, id }) => [`${flow}, step ${id}`])]]];
  }
  if (node.__typename === 'Flow') {
    return [['Steps', node.steps.map(({ id, kind, agent }) => [id, kind, agent?.path ?? ''])]];
  }
  if (node.__typename !== 'Agent' || !node.grant) return [];
  const { skills, excluded, danglingTools } = node.grant;
  return [
    [
      'Granted',
      skills.map(({ name, source, via }) => [
        name,
        source.toLowerCase(),
        via ? `through ${via}` : '',
      ]),
    ],
    ['Excluded', excluded.map(({ name, reason, detail }) => [name, reason.toLowerCase(), detail])],
    ['Dangling tool references', danglingTools.map((path) => [path])],
  ];
}
