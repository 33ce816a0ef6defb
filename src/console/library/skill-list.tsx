import { useVirtualizer } from '@tanstack/react-virtual';
import { FileText } from 'lucide-react';
import { memo, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { PaginatedQuery } from '../api/queries.ts';
import { LoadMore } from '../controls/load-more.tsx';
import { Badge } from '../controls/status.tsx';
import { buildSkillUrl } from '../shell/urls.ts';
import { formatCount, getParentPath } from '../text/format.ts';
import { RelativeTime } from '../text/relative-time.tsx';
import type { SkillRow } from './library-query.ts';
import { ORIGIN_LABELS } from './origin.ts';

const ROW_HEIGHT = 56;
/** The next page is fetched when fewer than this many loaded rows remain below the viewport. */
const PREFETCH_ROW_COUNT = 50;

/** Restored when the user navigates back to the list with the same `listKey`. */
let lastScrollPosition = { listKey: '', offset: 0 };

interface SkillListProps {
  rows: SkillRow[];
  query: PaginatedQuery<SkillRow>;
  /** Identifies the search and filters. A new value resets the scroll position. */
  listKey: string;
}

/** A virtualized list with infinite scrolling. */
export function SkillList({ rows, query, listKey }: SkillListProps) {
  const scrollRef = useRef<HTMLDivElement>(null);
  const [initialOffset] = useState(
    lastScrollPosition.listKey === listKey ? lastScrollPosition.offset : 0,
  );
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 4,
    initialOffset,
  });
  const items = virtualizer.getVirtualItems();
  const { hasMore, isFetching, error, loadMore } = query;
  const isNearEnd = (items.at(-1)?.index ?? 0) + PREFETCH_ROW_COUNT > rows.length;

  useEffect(() => {
    if (isNearEnd && hasMore && !isFetching && !error) loadMore();
  }, [isNearEnd, hasMore, isFetching, error, loadMore]);

  useEffect(() => {
    if (lastScrollPosition.listKey !== listKey) scrollRef.current?.scrollTo(0, 0);
  }, [listKey]);

  return (
    <div
      ref={scrollRef}
      className="skill-list"
      onScroll={(event) => {
        lastScrollPosition = { listKey, offset: event.currentTarget.scrollTop };
      }}
    >
      <ul aria-label="Skills" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const skill = rows[index];
          return (
            skill && (
              <li key={skill.workspace + skill.path} style={{ top: start, height: ROW_HEIGHT }}>
                <SkillListRow skill={skill} />
              </li>
            )
          );
        })}
      </ul>
      {error && (
        <div className="content stack">
          <LoadMore query={query} />
        </div>
      )}
    </div>
  );
}

const SkillListRow = memo(({ skill }: { skill: SkillRow }) => (
  <Link href={buildSkillUrl(skill)} className="skill-row">
    <FileText className="muted wide-only" />
    <span className="grow">
      <span className="row">
        <span className="truncate strong name">{skill.name}</span>
        <span className="truncate muted small">{getParentPath(skill.path)}</span>
        {skill.enabled === false && <Badge tone="warning">Disabled</Badge>}
      </span>
      <span className="truncate muted description">{skill.description.slice(0, 300)}</span>
    </span>
    <span className="wide-only">
      <Badge>{ORIGIN_LABELS[skill.origin]}</Badge>
    </span>
    <span className="metric wide-only">
      {skill.usage.loads > 0 ? formatCount(skill.usage.loads, 'use') : 'Unused'}
    </span>
    <span className="metric wide-only">
      <RelativeTime timestamp={skill.updatedAt} />
    </span>
  </Link>
));
