import {
  CircleAlert,
  CircleCheck,
  CloudOff,
  Info,
  type LucideIcon,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { getErrorMessage } from '../../common/errors.ts';
import { formatSentence } from '../text/format.ts';
import { Button } from './button.tsx';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

const TONE_ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Notice(props: { tone: Tone; actions?: ReactNode; children: ReactNode }) {
  const Icon = TONE_ICONS[props.tone];
  return (
    <div
      className="notice"
      data-tone={props.tone}
      role={props.tone === 'danger' ? 'alert' : undefined}
    >
      <Icon />
      <div>{props.children}</div>
      {props.actions}
    </div>
  );
}

/** Renders the message of `error`, or nothing if `error` is falsy. */
export function ErrorNotice({ error }: { error: unknown }) {
  return error ? <Notice tone="danger">{formatSentence(getErrorMessage(error))}</Notice> : null;
}

/** A decorative bar that is filled to `ratio`, from 0 to 1. */
export function Meter({ ratio, tone = 'accent' }: { ratio: number; tone?: Tone }) {
  return (
    <span className="meter" data-tone={tone} aria-hidden>
      <span style={{ width: `${Math.min(1, ratio) * 100}%` }} />
    </span>
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, actions, children }: EmptyStateProps) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      <p className="muted">{children}</p>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function LoadingSkeleton() {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
      <span />
    </div>
  );
}

interface QueryState<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** Renders the loading or error state of `query`, or `children(data)` once it has data. */
export function QueryResult<T>(props: { query: QueryState<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = props.query;
  if (data !== undefined) return props.children(data);
  if (!error) return <LoadingSkeleton />;
  const retryButton = <Button onClick={() => refetch()}>Try again</Button>;
  return (
    <div role="alert">
      <EmptyState icon={CloudOff} title="This could not be loaded" actions={retryButton}>
        {formatSentence(error.message)}
      </EmptyState>
    </div>
  );
}
