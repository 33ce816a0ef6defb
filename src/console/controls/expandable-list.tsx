import { type ReactNode, useState } from 'react';
import { formatNumber } from '../text/format.ts';
import { Button } from './button.tsx';
import { List } from './page.tsx';

const INITIAL_ROW_COUNT = 40;
const ROW_COUNT_INCREMENT = 500;

/** Renders the first `INITIAL_ROW_COUNT` of `items`, and a button that renders more. */
export function ExpandableList<T>(props: {
  items: T[];
  emptyText: string;
  children(item: T, index: number): ReactNode;
}) {
  const { items, emptyText, children } = props;
  const [visibleCount, setVisibleCount] = useState(INITIAL_ROW_COUNT);
  return (
    <>
      <List emptyText={emptyText}>{items.slice(0, visibleCount).map(children)}</List>
      {items.length > visibleCount && (
        <Button onClick={() => setVisibleCount(visibleCount + ROW_COUNT_INCREMENT)}>
          Show more ({formatNumber(items.length - visibleCount)} left)
        </Button>
      )}
    </>
  );
}
