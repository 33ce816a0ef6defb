import { hash } from 'node:crypto';

export function computeSha256(bytes: Uint8Array | string): string {
  return hash('sha256', bytes);
}
