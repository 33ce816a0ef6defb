import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import type { Extension } from '@codemirror/state';
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import { useEffect, useEffectEvent, useRef } from 'react';
import { codeTheme } from './code-theme.ts';
import type { LineDiagnostic } from './findings.tsx';
import { INVISIBLE_CHARACTER_PATTERN } from './invisible-characters.ts';

interface CodeEditorProps {
  label: string;
  value: string;
  onValueChange(value: string): void;
  /** Must be referentially stable: a new value recreates the editor. */
  language: Extension;
  placeholderText?: string;
  diagnostics?: LineDiagnostic[];
}

const cspNonce = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';

// Mod-Enter is reserved for the console's submit shortcut.
const keyBindings = [...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'), ...historyKeymap];

export function CodeEditor({
  label,
  value,
  onValueChange,
  language,
  placeholderText = '',
  diagnostics,
}: CodeEditorProps) {
  const containerRef = useRef<HTMLDivElement>(null);
  const editorRef = useRef<EditorView>(null);
  /** The last text exchanged with the parent. Prevents echoing a change back to its source. */
  const documentTextRef = useRef(value);
  const handleChange = useEffectEvent((text: string) => {
    if (text === documentTextRef.current) return;
    documentTextRef.current = text;
    onValueChange(text);
  });

  useEffect(() => {
    const editor = new EditorView({
      parent: containerRef.current ?? undefined,
      doc: documentTextRef.current,
      extensions: [
        language,
        codeTheme,
        history(),
        lineNumbers(),
        highlightSpecialChars({ addSpecialChars: INVISIBLE_CHARACTER_PATTERN }),
        placeholder(placeholderText),
        keymap.of(keyBindings),
        EditorView.lineWrapping,
        EditorView.cspNonce.of(cspNonce),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of(
          (update) => update.docChanged && handleChange(update.state.doc.toString()),
        ),
      ],
    });
    editorRef.current = editor;
    return () => editor.destroy();
  }, [label, language, placeholderText]);

  useEffect(() => {
    const editor = editorRef.current;
    if (!editor || value === documentTextRef.current) return;
    const text = editor.state.toText(value);
    documentTextRef.current = text.toString();
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text } });
  }, [value]);

  useEffect(() => {
    const editor = editorRef.current;
    if (!editor || !diagnostics) return;
    const { doc } = editor.state;
    const editorDiagnostics = diagnostics.flatMap(({ line, severity, message }): Diagnostic[] => {
      if (!line || line > doc.lines) return [];
      const { from, to } = doc.line(line);
      return [{ from, to, message, severity: severity === 'error' ? 'error' : 'warning' }];
    });
    editor.dispatch(setDiagnostics(editor.state, editorDiagnostics));
  }, [diagnostics]);

  return <div ref={containerRef} className="code-editor" />;
}
