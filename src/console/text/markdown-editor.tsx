import { markdownLanguage } from '@codemirror/lang-markdown';
import type { ComponentProps } from 'react';
import { CodeEditor } from './code-editor.tsx';

export function MarkdownEditor(props: Omit<ComponentProps<typeof CodeEditor>, 'language'>) {
  return <CodeEditor language={markdownLanguage} {...props} />;
}
