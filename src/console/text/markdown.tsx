import DOMPurify from 'dompurify';
import MarkdownIt from 'markdown-it';
import { type MouseEvent, useLayoutEffect, useRef } from 'react';
import { navigate } from 'wouter/use-browser-location';

const LONG_TEXT_LENGTH = 30_000;
const EXTERNAL_URL_PATTERN = /^(https?:\/\/|mailto:)/i;

// Raw HTML is escaped, and an image is rendered as a text label so that it is never fetched.
const parser = new MarkdownIt({ html: false });
parser.renderer.rules.image = (tokens, index) => {
  const token = tokens[index];
  const label = [token?.content, token?.attrGet('src')].filter(Boolean).join(' · ');
  return `<span class="image">Image: ${parser.utils.escapeHtml(label)}</span>`;
};
// markdown-it emits column alignment as a `style` attribute, which DOMPurify would remove.
parser.core.ruler.push('align', ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet('style');
    if (style) token.attrs = [['align', String(style).replace('text-align:', '')]];
  }
});

/** Returns the console URL of the skill file at `path`, or `undefined` if there is no such file. */
type FileUrlResolver = (path: string) => string | undefined;

function renderMarkdown(text: string, resolveFileUrl?: FileUrlResolver): DocumentFragment {
  const fragment =
    DOMPurify.sanitize(parser.render(text), {
      RETURN_DOM_FRAGMENT: true,
      ALLOWED_ATTR: ['href', 'class', 'align', 'start'],
      FORBID_TAGS: ['img'],
    }) ?? new DocumentFragment();
  for (const link of fragment.querySelectorAll('a')) {
    const href = link.getAttribute('href') ?? '';
    const fileUrl = resolveFileUrl?.(parser.normalizeLinkText(href).replace(/^\.\/|#.*/g, ''));
    if (EXTERNAL_URL_PATTERN.test(href))
      Object.assign(link, { target: '_blank', rel: 'noopener noreferrer', title: href });
    else if (fileUrl) link.href = fileUrl;
    else link.replaceWith(...link.childNodes);
  }
  for (const scrollableElement of fragment.querySelectorAll<HTMLElement>('pre, table'))
    scrollableElement.tabIndex = 0;
  return fragment;
}

function handleLinkClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  if (!link || link.target || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  navigate(link.href);
}

/** Renders untrusted Markdown without executing scripts or loading resources. */
export function Markdown({
  text,
  resolveFileUrl,
}: {
  text: string;
  resolveFileUrl?: FileUrlResolver;
}) {
  const containerRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => containerRef.current?.replaceChildren(renderMarkdown(text, resolveFileUrl)),
    [text, resolveFileUrl],
  );
  const className = text.length > LONG_TEXT_LENGTH ? 'prose long' : 'prose';
  return <div ref={containerRef} className={className} onClickCapture={handleLinkClick} />;
}
