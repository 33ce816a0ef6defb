import { useMutation } from '@tanstack/react-query';
import type { Json } from '../../formats/properties.ts';
import { refreshQueries } from '../api/queries.ts';
import { executeOperation } from '../api/request.ts';
import { showErrorToast, showToast } from '../controls/toast.tsx';
import type { NodeLocation } from '../shell/urls.ts';

const REFERENCES_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    agent(path: $path, workspace: $workspace) { references { property target value } }
  }
`;
const SET_SKILLS_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $skills: [JSON!]!) {
    setAgentSkills(agent: $path, workspace: $workspace, skills: $skills) {
      grant { skills { skill { path } } }
    }
  }
`;

interface SkillReference {
  target: string;
  value: Json;
}

/**
 * Moves and removes an agent's skill references. Each edit first refetches the list, so that a
 * stale page does not restore a reference that another user removed.
 */
export function useReferenceEdits({ path, workspace }: NodeLocation) {
  const mutation = useMutation({
    scope: { id: 'agent list' },
    async mutationFn(applyEdit: (references: SkillReference[]) => SkillReference[]) {
      const { agent } = await executeOperation(REFERENCES_QUERY, { path, workspace });
      const previousReferences = (agent?.references ?? []).filter(
        ({ property }) => property === 'skills',
      );
      const skills = applyEdit(previousReferences).map(({ value }) => value);
      const { setAgentSkills } = await executeOperation(SET_SKILLS_MUTATION, {
        path,
        workspace,
        skills,
      });
      return {
        previousReferences,
        grantedPaths: setAgentSkills?.grant?.skills.map(({ skill }) => skill.path) ?? [],
      };
    },
    onError: showErrorToast,
    onSettled: refreshQueries,
  });

  function moveReference({ target }: { target: string }, offset: number): void {
    mutation.mutate((references) => {
      const index = references.findIndex((candidate) => candidate.target === target);
      const reference = references[index];
      return reference
        ? references.toSpliced(index, 1).toSpliced(Math.max(0, index + offset), 0, reference)
        : references;
    });
  }

  function removeReference({ target, node }: { target: string; node: NodeLocation | null }): void {
    const omitTarget = (references: SkillReference[]) =>
      references.filter((candidate) => candidate.target !== target);
    mutation.mutate(omitTarget, {
      onSuccess({ previousReferences, grantedPaths }) {
        const index = previousReferences.findIndex((candidate) => candidate.target === target);
        const reference = previousReferences[index];
        const undoRemoval =
          reference &&
          (() =>
            mutation.mutate((references) => omitTarget(references).toSpliced(index, 0, reference)));
        const isStillGranted = node && grantedPaths.includes(node.path);
        const caveat = '. The agent still has it, as a global or through a folder or bundle.';
        showToast(`Removed ${target}${isStillGranted ? caveat : ''}`, undoRemoval);
      },
    });
  }

  return { moveReference, removeReference };
}
