import { useMutation } from '@tanstack/react-query';
import { FileArchive, FolderOpen } from 'lucide-react';
import { type ChangeEvent, useRef, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { ImportReport } from '../../formats/import/protocol.ts';
import { useUpdatableAgents } from '../agents/agent-options.ts';
import { refreshQueries } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { SelectField, TextField } from '../controls/field.tsx';
import { Notice } from '../controls/status.tsx';
import { buildUrl } from '../shell/urls.ts';
import { createFileFinding, FindingList } from '../text/findings.tsx';
import { formatEnumValue, formatNumber } from '../text/format.ts';
import { createInputSelection, type FileSelection } from './file-selection.ts';

const REPORT_COUNT_KEYS = ['created', 'updated', 'unchanged', 'removed', 'skipped'] as const;

interface ImportDialogProps {
  selection?: FileSelection;
  onSelect(selection: FileSelection): void;
  onClose(): void;
}

export function ImportDialog({ selection, onSelect, onClose }: ImportDialogProps) {
  const [to, setTo] = useState('');
  const [grant, setGrant] = useState('');
  const [force, setForce] = useState(false);
  const agents = useUpdatableAgents();
  const mutation = useMutation({
    mutationFn: async (selectedFiles: FileSelection) =>
      (await import('./upload.ts')).uploadSelection(selectedFiles, { to, grant, force }),
    onSettled: refreshQueries,
  });
  if (mutation.data && mutation.variables === selection)
    return <ImportReportDialog report={mutation.data} onClose={onClose} />;

  const submit = {
    label: mutation.isPending ? 'Importing…' : 'Import',
    disabled: !selection,
    onSubmit: () => selection && mutation.mutate(selection),
  };
  return (
    <Dialog title="Import skills" submit={submit} mutation={mutation} onClose={onClose}>
      <FileChooser selection={selection} onSelect={onSelect} />
      <div className="field-pair">
        <TextField label="Into folder" placeholder="/library/…" value={to} onValueChange={setTo} />
        <SelectField label="Grant to" value={grant} onValueChange={setGrant}>
          <option value="">No agent</option>
          {agents.map(({ path }) => (
            <option key={path}>{path}</option>
          ))}
        </SelectField>
      </div>
      <label className="row">
        <input
          type="checkbox"
          checked={force}
          onChange={(event) => setForce(event.target.checked)}
        />
        Replace skills that were edited here or came from another source
      </label>
      {mutation.isPending && <progress aria-label="Importing" />}
    </Dialog>
  );
}

function FileChooser({ selection, onSelect }: Omit<ImportDialogProps, 'onClose'>) {
  const directoryInputRef = useRef<HTMLInputElement>(null);
  const fileInputRef = useRef<HTMLInputElement>(null);
  const handleChange = ({ target }: ChangeEvent<HTMLInputElement>) =>
    target.files?.length && onSelect(createInputSelection([...target.files]));
  return (
    <div className="drop-target">
      {selection ? (
        <p className="strong">{selection.name}</p>
      ) : (
        <p className="muted">Drop a directory, a .zip or .rap archive, or Markdown files</p>
      )}
      <div className="row">
        <Button icon={FolderOpen} onClick={() => directoryInputRef.current?.click()}>
          Choose directory
        </Button>
        <Button icon={FileArchive} onClick={() => fileInputRef.current?.click()}>
          Choose files
        </Button>
      </div>
      <input
        ref={directoryInputRef}
        type="file"
        hidden
        onChange={handleChange}
        {...{ webkitdirectory: '' }}
      />
      <input
        ref={fileInputRef}
        type="file"
        hidden
        onChange={handleChange}
        multiple
        accept=".zip,.rap,.md"
      />
    </div>
  );
}

function ImportReportDialog({ report, onClose }: { report: ImportReport; onClose(): void }) {
  const { ok, grantable, granted, diagnostics } = report;
  const folder = grantable.length === 1 ? grantable[0] : undefined;
  const showInLibrary = () => {
    navigate(buildUrl('/', { folder }));
    onClose();
  };
  return (
    <Dialog
      title="Import report"
      wide
      onClose={onClose}
      extraActions={folder && <Button onClick={showInLibrary}>Show in library</Button>}
    >
      <ul className="card import-counts">
        {REPORT_COUNT_KEYS.map((countKey) => (
          <li key={countKey}>
            <b>{formatNumber(report[countKey])}</b> {formatEnumValue(countKey.toUpperCase())}
          </li>
        ))}
      </ul>
      {!ok && (
        <Notice tone="danger">Not everything could be imported. The reasons are below.</Notice>
      )}
      {granted.length > 0 && <Notice tone="success">Granted to {granted.join(', ')}.</Notice>}
      {folder && granted.length === 0 && (
        <Notice tone="neutral">
          To put these skills to use, add {folder} to an agent’s skill references.
        </Notice>
      )}
      <FindingList findings={diagnostics.map(createFileFinding)} />
    </Dialog>
  );
}
