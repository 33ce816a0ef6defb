import type { Connection } from '../client/connection.ts';
import { ApplicationError } from '../common/errors.ts';

/** Returns `pathOrName` if it is a path, and otherwise `/agents/<pathOrName>`. */
export function resolveAgentPath(pathOrName: string): string {
  return pathOrName.startsWith('/') ? pathOrName : `/agents/${pathOrName}`;
}

/** Returns `pathOrName` if it is a path, and otherwise the path of the only skill with that name. */
export async function resolveNodePath(
  connection: Connection,
  pathOrName: string,
  workspace?: string,
): Promise<string> {
  if (pathOrName.startsWith('/')) return pathOrName;
  const { skills } = await connection.executeQuery(
    /* GraphQL */ `query ($name: String!, $workspace: String) {
      skills(name: $name, workspace: $workspace, first: 10) { nodes { path } }
    }`,
    { name: pathOrName, workspace },
  );
  const paths = skills.nodes.map(({ path }) => path);
  if (paths.length > 1) {
    const cause = `the name "${pathOrName}" is ambiguous (${paths.join(', ')})`;
    throw new ApplicationError('BAD_INPUT', `${cause}; pass one of these paths`);
  }
  if (paths[0]) return paths[0];
  const cause = `no skill is named "${pathOrName}"`;
  throw new ApplicationError('NOT_FOUND', `${cause}; pass a path that starts with /`);
}

export function createPathNotFoundError(subject: string, path: string): ApplicationError {
  const hint = 'see "skillgraph list --type all"';
  return new ApplicationError('NOT_FOUND', `there is no ${subject} at ${path}; ${hint}`);
}
