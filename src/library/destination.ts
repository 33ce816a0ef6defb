import { ApplicationError } from '../common/errors.ts';
import {
  type Address,
  formatDisplayAddress,
  getDescendantPrefix,
  parseAddress,
  parseLocation,
} from '../model/address.ts';

/** The requested location of a created or moved node. */
export interface Destination {
  address: Address;
  /** The path ended in a slash, so the node goes into the folder at `address`. */
  isFolder: boolean;
}

export function parseDestination(path: string, workspace?: string | null): Destination {
  return { address: parseAddress(path, workspace), isFolder: path.endsWith('/') };
}

/** Returns the node's address. `findName` gives its last segment if `destination` is a folder. */
export function resolveDestination(
  { address, isFolder }: Destination,
  findName: () => string | undefined,
): Address {
  if (!isFolder) return address;
  const folderPrefix = getDescendantPrefix(address);
  const name = findName();
  if (!name || name.includes('/')) {
    throw new ApplicationError(
      'BAD_INPUT',
      `path "${formatDisplayAddress(folderPrefix)}" ends in a slash, which means "into this folder", and the node has no "name" that can be a path segment; set its name, or give its full path`,
    );
  }
  const { workspace, path } = parseLocation(folderPrefix + name);
  return parseAddress(path, workspace);
}
