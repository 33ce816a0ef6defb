import { extname } from 'node:path';
import { mimes } from 'mrmime';

const MEDIA_TYPES_BY_EXTENSION = new Map(
  Object.entries({
    ...mimes,
    // mrmime omits these source files, or maps their extension to an unrelated format.
    py: 'text/x-python',
    sh: 'application/x-sh',
    ts: 'text/x-typescript',
    mts: 'text/x-typescript',
    rs: 'text/x-rust',
    // mrmime uses the text/ aliases of these registered types.
    xml: 'application/xml',
    yaml: 'application/yaml',
    yml: 'application/yaml',
  }),
);

export function formatSkillUri(name: string, path: string): string {
  return `skill://${name}/${path.split('/').map(encodeURIComponent).join('/')}`;
}

/** Returns the skill name and the relative path in `uri`. The root directory has an empty path. */
export function parseSkillUri(uri: string): { name: string; path: string } | undefined {
  const [, name, path = ''] = /^skill:\/\/([a-z0-9-]+)(?:\/([^?#]*))?(?:#.*)?$/.exec(uri) ?? [];
  if (name === undefined) return undefined;
  try {
    return { name, path: decodeURIComponent(path) };
  } catch {
    return undefined;
  }
}

export function getMediaType(path: string): string | undefined {
  return MEDIA_TYPES_BY_EXTENSION.get(extname(path).slice(1).toLowerCase());
}
