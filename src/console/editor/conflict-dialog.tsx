import { useMemo } from 'react';
import { Dialog } from '../controls/dialog.tsx';
import { Notice } from '../controls/status.tsx';
import type { NodeLocation } from '../shell/urls.ts';
import { VersionDiff } from '../skill/versions-tab.tsx';
import { type BaseVersion, type Draft, rebaseDraft } from './draft.ts';

interface ConflictDialogProps {
  nodeLocation: NodeLocation;
  draft: Draft;
  latestVersion: BaseVersion;
  onDraftChange(draft: Draft): void;
  onClose(): void;
}

/** Shows the changes published since `draft.base`, and rebases `draft` onto `latestVersion`. */
export function ConflictDialog({
  nodeLocation,
  draft,
  latestVersion,
  onDraftChange,
  onClose,
}: ConflictDialogProps) {
  const rebaseResult = useMemo(() => rebaseDraft(draft, latestVersion), [draft, latestVersion]);
  const onSubmit = () => {
    onDraftChange(rebaseResult.draft);
    onClose();
  };
  const label = rebaseResult.hasConflict ? 'Keep my text' : 'Merge into my draft';
  return (
    <Dialog
      title={`What changed in version ${latestVersion.version}`}
      wide
      submit={{ label, onSubmit }}
      onClose={onClose}
    >
      <Notice tone={rebaseResult.hasConflict ? 'warning' : 'success'}>
        {rebaseResult.hasConflict
          ? 'You both changed the same field or lines. Your text will replace theirs when you save, and theirs stays in the history.'
          : 'These changes and yours do not overlap, so they can be merged.'}
      </Notice>
      <VersionDiff
        nodeLocation={nodeLocation}
        from={draft.base.version}
        to={latestVersion.version}
      />
    </Dialog>
  );
}
