/**
 * The workspace of the skills attached to a run. It is not a valid name for a library workspace.
 */
export const RUN_WORKSPACE = '(run)';

/** Whether a skill, or a reference to one, was attached to a run and is absent from the library. */
export function isAttachedSkill({ workspace }: { workspace: string }): boolean {
  return workspace === RUN_WORKSPACE;
}
