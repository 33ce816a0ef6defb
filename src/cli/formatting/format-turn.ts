import type { Turn } from '../../generated/operations.ts';
import { formatTable, formatTableSection } from '../output.ts';

export const TURN_FRAGMENT = /* GraphQL */ `fragment Turn on RunTurn {
  id at message surface selection model tools notices
  candidates { name score chosen }
  skills { name path version invoked truncated }
  listed { name path version }
  excluded { name reason detail }
}`;

const MAX_SECTION_ROWS = 20;

/** Formats the skills and tools of `turn`, with the match scores and the exclusions. */
export function formatTurn(turn: Turn): string {
  const summary = formatTable([
    ...(turn.message ? [['Message', turn.message]] : []),
    ...(turn.surface ? [['Surface', turn.surface]] : []),
    ['Selection', turn.selection],
    ['Model', turn.model ?? 'not set'],
  ]);
  const indexEntries = turn.listed.map(({ name, version }) => `${name} v${version}`);
  const candidateRows = turn.candidates.map(({ score, name, chosen }) => [
    score.toFixed(2),
    name,
    chosen ? 'selected' : '',
  ]);
  const promptRows = turn.skills.map(({ name, version, path, invoked, truncated }) => [
    `${name} v${version}`,
    path,
    `${invoked ? 'invoked' : 'matched'}${truncated ? ', truncated' : ''}`,
  ]);
  const exclusionRows = turn.excluded.map(({ name, detail }) => [name, detail]);
  return [
    `${summary}\nTools      ${turn.tools.join(', ') || 'none'}`,
    formatTableSection('Scored against the message', candidateRows, MAX_SECTION_ROWS),
    formatTableSection('In the prompt', promptRows, MAX_SECTION_ROWS),
    indexEntries.length > 0 ? `In the index\n  ${indexEntries.join(', ')}` : '',
    formatTableSection('Not in the grant', exclusionRows, MAX_SECTION_ROWS),
    turn.notices.length > 0 ? `Notices\n  ${turn.notices.join('\n  ')}` : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}
