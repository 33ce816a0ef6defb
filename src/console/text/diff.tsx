// biome-ignore-all lint/suspicious/noArrayIndexKey: the lines of a diff never move
import { FileText } from 'lucide-react';
import { useMemo, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { Badge } from '../controls/status.tsx';
import { computeWordSpans, type DiffLine, parseDiffLines } from './diff-lines.ts';
import { formatCount, formatEnumValue, formatNumber } from './format.ts';
import { INVISIBLE_CHARACTER_PATTERN } from './invisible-characters.ts';

const LINE_COUNT_INCREMENT = 1_000;
const INVISIBLE_CHARACTER_SEPARATOR = new RegExp(`(${INVISIBLE_CHARACTER_PATTERN.source})`, 'u');

interface FileDiff {
  path: string;
  status: string;
  patch: string | null;
}

export function DiffList({ files }: { files: FileDiff[] }) {
  if (files.length === 0) return <p className="muted">No file differs.</p>;
  return (
    <div className="stack">
      {files.map((file) => (
        <DiffCard key={file.path} {...file} />
      ))}
    </div>
  );
}

function DiffCard({ path, status, patch }: FileDiff) {
  const lines = useMemo(() => parseDiffLines(patch ?? ''), [patch]);
  const [visibleCount, setVisibleCount] = useState(LINE_COUNT_INCREMENT);
  const formatLineCount = (sign: string) =>
    formatNumber(lines.filter((line) => line.sign === sign).length);
  return (
    <div className="card">
      <div className="card-header row">
        <FileText className="muted" />
        <span className="grow truncate mono">{path}</span>
        {status !== 'CHANGED' && <Badge>{formatEnumValue(status)}</Badge>}
        <Badge tone="success">+{formatLineCount('+')}</Badge>
        <Badge tone="danger">−{formatLineCount('-')}</Badge>
      </div>
      {patch === null && (
        <p className="code-block muted">This file is binary, or too large to compare.</p>
      )}
      <div className="diff">
        {lines.slice(0, visibleCount).map((line, index) => (
          <DiffRow key={index} line={line} />
        ))}
      </div>
      {lines.length > visibleCount && (
        <Button
          variant="ghost"
          onClick={() => setVisibleCount(visibleCount + LINE_COUNT_INCREMENT)}
        >
          Show more ({formatCount(lines.length - visibleCount, 'line')} left)
        </Button>
      )}
    </div>
  );
}

function DiffRow({ line }: { line: DiffLine }) {
  return (
    <div data-sign={line.sign}>
      <span>{line.oldLineNumber}</span>
      <span>{line.newLineNumber}</span>
      <span>{line.sign === '@' ? '⋯' : line.sign}</span>
      <span>
        {computeWordSpans(line).map(({ text, isChanged }, index) =>
          isChanged ? (
            <mark key={index}>{renderInvisibleCharacters(text)}</mark>
          ) : (
            <span key={index}>{renderInvisibleCharacters(text)}</span>
          ),
        )}
      </span>
    </div>
  );
}

/**
 * Renders invisible and bidirectional control characters as code points, because a model reads
 * them.
 */
function renderInvisibleCharacters(text: string) {
  return text.split(INVISIBLE_CHARACTER_SEPARATOR).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="invisible-character">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
      </span>
    ),
  );
}
