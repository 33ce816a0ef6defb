import { Command } from 'cmdk';
import type { LucideIcon } from 'lucide-react';
import { useState } from 'react';
import { Modal } from './dialog.tsx';
import { ErrorNotice } from './status.tsx';

export interface PickerOption {
  id: string;
  icon: LucideIcon;
  label: string;
  detail?: string;
  onSelect(): void;
}

interface PickerProps {
  title: string;
  placeholder: string;
  searchText: string;
  onSearchTextChange(searchText: string): void;
  options: PickerOption[];
  /** The state of the query that provides `options`. */
  query: { isFetching: boolean; error: Error | null };
  onClose(): void;
}

export function createLabelFilter(searchText: string): (option: PickerOption) => boolean {
  const normalizedText = searchText.trim().toLowerCase();
  return ({ label }) => label.toLowerCase().includes(normalizedText);
}

/** A dialog with a search input and a list of `options`, selectable by keyboard or pointer. */
export function Picker({
  title,
  placeholder,
  searchText,
  onSearchTextChange,
  options,
  query,
  onClose,
}: PickerProps) {
  // `options` changes asynchronously after a keystroke. Each new list highlights its first option.
  const optionsKey = options.map(({ id }) => id).join();
  const [highlighted, setHighlighted] = useState({ id: '', optionsKey: '' });
  const selectedId = highlighted.optionsKey === optionsKey ? highlighted.id : options[0]?.id;
  return (
    <Modal title={title} onClose={onClose} wide lightDismiss>
      <Command
        label={title}
        shouldFilter={false}
        loop
        value={selectedId}
        onValueChange={(id) => setHighlighted({ id, optionsKey })}
      >
        <Command.Input
          placeholder={placeholder}
          value={searchText}
          onValueChange={onSearchTextChange}
        />
        <ErrorNotice error={query.error} />
        <Command.List>
          {options.map(({ id, icon: Icon, label, detail, onSelect }) => (
            <Command.Item
              key={id}
              value={id}
              onSelect={() => {
                onClose();
                onSelect();
              }}
            >
              <Icon />
              <span className="truncate strong">{label}</span>
              <span className="grow truncate muted">{detail}</span>
            </Command.Item>
          ))}
          {options.length === 0 && (
            <Command.Item disabled className="muted">
              {query.isFetching ? 'Searching…' : 'Nothing found'}
            </Command.Item>
          )}
        </Command.List>
      </Command>
    </Modal>
  );
}
