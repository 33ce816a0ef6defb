import { CircleAlert, TriangleAlert } from 'lucide-react';
import { ScrollArea } from '../controls/page.tsx';
import { formatNumber, formatSentence } from './format.ts';

const MAX_VISIBLE_FINDINGS = 500;

interface Finding {
  severity: string;
  /** Where the finding applies, such as `SKILL.md:6` or `line 6`. May be empty. */
  location: string;
  message: string;
}

export interface LineDiagnostic {
  line: number | null;
  severity: string;
  message: string;
}

export function createFileFinding(
  diagnostic: Partial<LineDiagnostic> & { file: string; message: string },
): Finding {
  const { severity = 'warning', file, line, message } = diagnostic;
  return { severity, message, location: line ? `${file}:${line}` : file };
}

export function createLineFinding(diagnostic: LineDiagnostic): Finding {
  return { ...diagnostic, location: diagnostic.line ? `line ${diagnostic.line}` : '' };
}

/** Renders `findings` with errors before warnings. */
export function FindingList({ findings }: { findings: Finding[] }) {
  if (findings.length === 0) return null;
  const isError = ({ severity }: Finding) => severity === 'error';
  const sortedFindings = findings.toSorted(
    (left, right) => Number(isError(right)) - Number(isError(left)),
  );
  return (
    <ScrollArea className="card findings">
      <ul className="rows" aria-label="Findings">
        {sortedFindings.slice(0, MAX_VISIBLE_FINDINGS).map((finding, index) => (
          <li key={index} data-tone={isError(finding) ? 'danger' : 'warning'}>
            {isError(finding) ? (
              <CircleAlert aria-label="Error" />
            ) : (
              <TriangleAlert aria-label="Warning" />
            )}
            <div className="grow">
              {formatSentence(finding.message)}
              <div className="mono muted">{finding.location}</div>
            </div>
          </li>
        ))}
        {sortedFindings.length > MAX_VISIBLE_FINDINGS && (
          <li className="muted">
            And {formatNumber(sortedFindings.length - MAX_VISIBLE_FINDINGS)} more
          </li>
        )}
      </ul>
    </ScrollArea>
  );
}
