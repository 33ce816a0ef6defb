import { type ReactNode, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { MODIFIER_KEY_LABEL, useShortcut } from '../controls/hooks.ts';
import { Page } from '../controls/page.tsx';
import { Badge, ErrorNotice } from '../controls/status.tsx';
import { type Draft, isDraftChanged } from './draft.ts';
import { EditorLayout } from './editor-layout.tsx';

interface EditorPageProps {
  title: string;
  draft: Draft;
  path: string | undefined;
  notice?: ReactNode;
  saveMutation: { isPending: boolean; error: Error | null };
  onDraftChange(draft: Draft | undefined): void;
  onSave(): void;
}

/** The page shared by the views that create and edit a skill. */
export function EditorPage({
  title,
  draft,
  path,
  notice,
  saveMutation,
  onDraftChange,
  onSave,
}: EditorPageProps) {
  const [isDiscarding, setIsDiscarding] = useState(false);
  const isChanged = isDraftChanged(draft);
  const canSave = isChanged && !saveMutation.isPending;
  useShortcut('mod+s', () => canSave && onSave());
  const discardDraft = () => {
    onDraftChange(undefined);
    setIsDiscarding(false);
  };
  const actions = (
    <>
      {isChanged && (
        <Button variant="ghost" onClick={() => setIsDiscarding(true)}>
          Discard
        </Button>
      )}
      <Button
        variant="primary"
        title={`${MODIFIER_KEY_LABEL} S`}
        disabled={!canSave}
        onClick={onSave}
      >
        Save
      </Button>
    </>
  );
  const draftBadge = isChanged && (
    <span className="wide-only">
      <Badge>Draft stored in this browser</Badge>
    </span>
  );
  return (
    <Page
      title={title}
      parent={{ label: 'Library', href: '/' }}
      titleSuffix={draftBadge}
      actions={actions}
      fullHeight
    >
      {notice || <ErrorNotice error={saveMutation.error} />}
      <EditorLayout
        draft={draft}
        path={path}
        onChange={(changes) => onDraftChange({ ...draft, ...changes })}
      />
      {isDiscarding && (
        <Dialog
          title="Discard your draft?"
          submit={{ label: 'Discard', danger: true, onSubmit: discardDraft }}
          onClose={() => setIsDiscarding(false)}
        >
          <p className="muted">Your changes since the last save will be lost.</p>
        </Dialog>
      )}
    </Page>
  );
}
