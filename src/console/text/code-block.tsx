import type { ReactNode } from 'react';
import { CopyButton } from '../controls/button.tsx';
import { ScrollArea } from '../controls/page.tsx';

interface CodeBlockProps {
  title: string;
  text?: string | null;
  /** Shown if `text` is null or undefined. */
  fallbackText?: string;
  titleSuffix?: ReactNode;
}

/** Renders `text` preformatted, with a title and a copy button. */
export function CodeBlock({ title, text, fallbackText, titleSuffix }: CodeBlockProps) {
  return (
    <figure className="card" aria-label={title}>
      <figcaption className="card-header row">
        <span className="grow truncate strong">{title}</span>
        {titleSuffix}
        {text && <CopyButton text={text} label={`Copy ${title}`} />}
      </figcaption>
      {text ? (
        <ScrollArea className="code-block mono">{text}</ScrollArea>
      ) : (
        <p className="code-block muted">{text === '' ? 'It is empty.' : fallbackText}</p>
      )}
    </figure>
  );
}
