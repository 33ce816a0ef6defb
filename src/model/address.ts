import { ApplicationError } from '../common/errors.ts';

/**
 * The location of a node within its tenant, such as `functions:/skills/refund-reply`. An address
 * that starts with `@`, such as `@bundle:/backend`, is an alias: it matches nodes by name or id.
 */
export type Address = string;

type AliasKind = 'skill' | 'bundle' | 'id' | 'tool' | 'role' | 'group' | 'user' | 'token';

export const DEFAULT_WORKSPACE = 'functions';
export const ACCESS_WORKSPACE = 'raisin:access_control';

/** Keeps a key under Neo4j's limit of about 8 KB for an indexed value. */
export const MAX_PATH_LENGTH = 1024;

export interface NodeLocation {
  workspace: string;
  path: string;
}

export function formatAddress({ workspace, path }: NodeLocation): Address {
  return `${workspace}:${path}`;
}

export function parseLocation(address: Address): NodeLocation {
  const separatorIndex = address.indexOf(':/');
  return { workspace: address.slice(0, separatorIndex), path: address.slice(separatorIndex + 1) };
}

/** Returns the address for a user-supplied `path` and `workspace`, or throws `BAD_INPUT`. */
export function parseAddress(path: string, workspace?: string | null): Address {
  const location = {
    workspace: workspace ?? DEFAULT_WORKSPACE,
    path: path.length > 1 ? path.replace(/\/$/, '') : path,
  };
  const errorMessage = validateAddress(location);
  if (errorMessage) throw new ApplicationError('BAD_INPUT', errorMessage);
  return formatAddress(location);
}

function validateAddress({ workspace, path }: NodeLocation): string | undefined {
  if (!/^\w[\w:.-]{0,63}$/.test(workspace)) {
    return `the workspace ${JSON.stringify(workspace.slice(0, 80))} is not valid; use up to 64 letters, digits and _ : . -`;
  }
  if (path.length > MAX_PATH_LENGTH) {
    return `the path has ${path.length} characters, which is over the limit of ${MAX_PATH_LENGTH} characters; shorten it`;
  }
  const quotedPath = JSON.stringify(path);
  if (!path.startsWith('/')) return `the path ${quotedPath} is not absolute; start it with /`;
  if (/[\p{Cc}\p{Cs}]/u.test(path))
    return `the path ${quotedPath} has a control character; remove it`;
  if (/\/\/|\/\.\.?(\/|$)|.\/$/.test(path)) {
    return `the path ${quotedPath} has an empty, "." or ".." segment; remove it`;
  }
  return undefined;
}

export function buildAlias(kind: AliasKind, name: string): Address {
  return `@${kind}:/${name.slice(0, MAX_PATH_LENGTH)}`;
}

export function isAlias(address: Address, kind?: AliasKind): boolean {
  return address.startsWith(kind ? `@${kind}:/` : '@');
}

export function getLastSegment(address: Address): string {
  return address.slice(address.lastIndexOf('/') + 1);
}

/** Returns undefined for the root of a workspace. */
export function getParentAddress(address: Address): Address | undefined {
  if (address.endsWith('/')) return undefined;
  const slashIndex = address.lastIndexOf('/');
  return address.slice(0, slashIndex === address.indexOf('/') ? slashIndex + 1 : slashIndex);
}

/** Returns the ancestors of `address`, nearest first. */
export function listAncestorAddresses(address: Address): Address[] {
  const parentAddress = getParentAddress(address);
  return parentAddress ? [parentAddress, ...listAncestorAddresses(parentAddress)] : [];
}

/** Returns the prefix that all descendants of `address` share. */
export function getDescendantPrefix(address: Address): string {
  return address.endsWith('/') ? address : `${address}/`;
}

/** Formats `address` for display: a bare path in the default workspace, `@name` for a bundle. */
export function formatDisplayAddress(address: Address): string {
  const { workspace, path } = parseLocation(address);
  if (isAlias(address)) return `${isAlias(address, 'bundle') ? '@' : ''}${path.slice(1)}`;
  return workspace === DEFAULT_WORKSPACE ? path : address;
}

/** Builds an indexed key. A tenant name cannot contain `|`, so keys are unique across tenants. */
export function buildStorageKey(tenant: string, ...parts: string[]): string {
  return `${tenant}|${parts.join('\u001f')}`;
}
