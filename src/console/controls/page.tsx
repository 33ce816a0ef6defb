import { ChevronRight } from 'lucide-react';
import { Children, type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import { formatNumber } from '../text/format.ts';
import { Badge } from './status.tsx';

interface PageProps {
  title: string;
  parent?: { label: string; href: string };
  titleSuffix?: ReactNode;
  actions?: ReactNode;
  /** If true, `children` fill the page and manage their own scrolling. */
  fullHeight?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, titleSuffix, actions, fullHeight, children }: PageProps) {
  return (
    <>
      <title>{`${title} · Skillgraph`}</title>
      <header className="page-header">
        {parent && (
          <Link href={parent.href} className="row muted nowrap">
            {parent.label}
            <ChevronRight />
          </Link>
        )}
        <h1 className="truncate">{title}</h1>
        {titleSuffix}
        <span className="grow" />
        {actions}
      </header>
      {fullHeight ? (
        <div className="page-body full-height">{children}</div>
      ) : (
        <ScrollArea className="page-body">
          <div className="content stack loose">{children}</div>
        </ScrollArea>
      )}
    </>
  );
}

/** A scroll container that is focusable, so that it can be scrolled by keyboard. */
export function ScrollArea(props: { className: string; children: ReactNode }) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls only a focused element by keyboard
  return <div tabIndex={0} {...props} />;
}

export function Section(props: { title: string; actions?: ReactNode; children: ReactNode }) {
  const headingId = useId();
  return (
    <section className="stack tight" aria-labelledby={headingId}>
      <div className="section-header row">
        <h2 id={headingId} className="grow">
          {props.title}
        </h2>
        {props.actions}
      </div>
      <div className="stack">{props.children}</div>
    </section>
  );
}

/** A bordered list of `li` elements. Renders `emptyText` if there are no `children`. */
export function List({ emptyText, children }: { emptyText?: string; children: ReactNode }) {
  if (Children.toArray(children).length === 0)
    return emptyText ? <p className="muted">{emptyText}</p> : null;
  return <ol className="card rows">{children}</ol>;
}

/** Renders `entries` as labels and values, omitting every falsy value except 0. */
export function DescriptionList({ entries }: { entries: Record<string, ReactNode> }) {
  return (
    <dl className="description-list">
      {Object.entries(entries).flatMap(([label, value]) =>
        value || value === 0
          ? [<dt key={`${label}:`}>{label}</dt>, <dd key={label}>{value}</dd>]
          : [],
      )}
    </dl>
  );
}

interface Tab {
  label: string;
  href: string;
  isCurrent: boolean;
  count?: number;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab.isCurrent ? 'page' : undefined}>
          {tab.label}
          {!!tab.count && <Badge>{formatNumber(tab.count)}</Badge>}
        </Link>
      ))}
    </nav>
  );
}
