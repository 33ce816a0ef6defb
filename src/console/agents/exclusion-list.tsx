import { Link } from 'wouter';
import { ExpandableList } from '../controls/expandable-list.tsx';
import { Section } from '../controls/page.tsx';
import { Badge } from '../controls/status.tsx';
import { buildSkillUrl, type NodeLocation } from '../shell/urls.ts';
import { formatEnumValue, formatSentence } from '../text/format.ts';

interface Exclusion {
  name: string;
  reason: string;
  detail: string;
  skill?: NodeLocation | null;
}

/** Lists the candidates that were excluded from a grant, each with its reason. */
export function ExclusionList({ excluded }: { excluded: Exclusion[] }) {
  return (
    <Section title="Excluded">
      <ExpandableList items={excluded} emptyText="No skill was excluded.">
        {({ name, reason, detail, skill }, index) => (
          <li key={index}>
            <div className="grow">
              {skill ? (
                <Link href={buildSkillUrl(skill)} className="stretched-link strong">
                  {name}
                </Link>
              ) : (
                <span className="strong">{name}</span>
              )}
              <div className="muted small">{formatSentence(detail)}</div>
            </div>
            <Badge tone="warning">{formatEnumValue(reason)}</Badge>
          </li>
        )}
      </ExpandableList>
    </Section>
  );
}
