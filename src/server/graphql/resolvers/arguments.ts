import { type Address, parseAddress } from '../../../model/address.ts';

export function parseOptionalAddress(
  path?: string | null,
  workspace?: string | null,
): Address | undefined {
  return typeof path === 'string' ? parseAddress(path, workspace) : undefined;
}
