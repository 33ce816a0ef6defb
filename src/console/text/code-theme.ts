import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const baseTheme = EditorView.theme({
  '&': { fontSize: '13px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65' },
  '.cm-content': { padding: '12px 8px 12px 0', caretColor: 'var(--text)', outline: 'none' },
  '.cm-gutters': { border: 'none', background: 'none', color: 'var(--muted)', fontSize: '11px' },
  '.cm-lineNumbers .cm-gutterElement': {
    minWidth: '40px',
    paddingRight: '10px',
    lineHeight: '21.5px',
  },
  '.cm-placeholder': { color: 'var(--muted)' },
  '.cm-tooltip': {
    border: 'none',
    borderRadius: 'var(--radius)',
    background: 'var(--raised)',
    boxShadow: 'var(--shadow-large)',
  },
  '.cm-tooltip-autocomplete ul li[aria-selected]': {
    background: 'var(--accent-soft)',
    color: 'var(--accent)',
  },
  // The built-in underline is a data: image, which the content security policy forbids.
  '.cm-lintRange': { backgroundImage: 'none', textDecoration: 'underline wavy var(--warning)' },
  '.cm-lintRange-error': { textDecorationColor: 'var(--danger)' },
});

const highlightStyle = HighlightStyle.define([
  { tag: [tags.heading, tags.strong], fontWeight: '700' },
  { tag: tags.emphasis, fontStyle: 'italic' },
  { tag: [tags.link, tags.url, tags.keyword], color: 'var(--accent)' },
  { tag: [tags.monospace, tags.string], color: 'var(--success)' },
  { tag: [tags.number, tags.bool, tags.variableName], color: 'var(--warning)' },
  { tag: [tags.processingInstruction, tags.comment, tags.quote], color: 'var(--muted)' },
]);

export const codeTheme = [baseTheme, syntaxHighlighting(highlightStyle)];
