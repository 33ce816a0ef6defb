import type { OperationData } from '../../client/connection.ts';

export const SKILL_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    skill(path: $path, workspace: $workspace) {
      name path workspace description properties body enabled version origin package
      createdBy updatedAt allowed
      files { path size executable }
      usage { loads lastUsedAt }
      usedBy {
        agents { name path workspace }
        steps { id flow }
        bundles { name path }
      }
    }
  }
`;

export type Skill = NonNullable<OperationData<typeof SKILL_QUERY>['skill']>;

/** Whether the viewer may create a version of `node`. Package nodes are read-only for everyone. */
export function isEditable(node: { allowed: string[]; package: string | null }): boolean {
  return node.allowed.includes('UPDATE') && node.package === null;
}
