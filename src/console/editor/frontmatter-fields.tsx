import { useState } from 'react';
import {
  coerceList,
  coerceString,
  type Json,
  type Properties,
  parseNameList,
} from '../../formats/properties.ts';
import { isSkillName } from '../../formats/skill-name.ts';
import { TextArea, TextField } from '../controls/field.tsx';
import { useFolders } from '../library/folder-filter.tsx';
import type { Draft } from './draft.ts';

const GLOBAL_FOLDER_PATTERN = /^\s*(\/local)?\/skills\/?\s*$/;

interface DraftFieldProps {
  draft: Draft;
  onChange(changes: Partial<Draft>): void;
}

/** Inputs for the common frontmatter keys. Other keys are preserved and editable in source mode. */
export function FrontmatterFields({ draft, onChange }: DraftFieldProps) {
  const { properties } = draft;
  const setProperty = (key: string, value: Json | undefined) => {
    const { [key]: _, ...otherProperties }: Properties = properties;
    onChange({ properties: value ? { ...properties, [key]: value } : otherProperties });
  };
  const name = coerceString(properties.name) ?? '';
  const isInvalid = name !== '' && !isSkillName(name);
  const toolsKey =
    'tools-preferred' in draft.base.properties ? 'tools-preferred' : 'tools_preferred';
  return (
    <>
      {draft.base.version === 0 && (
        <div className="field-pair">
          <TextField
            label="Name"
            hint="Lower-case letters, digits, hyphens."
            placeholder="refund-reply"
            autoFocus
            aria-invalid={isInvalid}
            value={name}
            onValueChange={(text) => setProperty('name', text.toLowerCase().replaceAll(' ', '-'))}
          />
          <FolderField draft={draft} onChange={onChange} />
        </div>
      )}
      <TextArea
        label="Description"
        placeholder="What it does and when to use it. Agents choose by the first 200 characters."
        value={coerceString(properties.description) ?? ''}
        onValueChange={(text) => setProperty('description', text)}
      />
      <div className="field-pair">
        <ListField
          label="Trigger"
          placeholder="What a user might ask, one per line"
          value={listNonEmptyLines(properties.trigger).join('\n')}
          normalizeText={(text) => listNonEmptyLines(text.split('\n')).join('\n')}
          onValueChange={(text) =>
            setProperty('trigger', text.includes('\n') ? text.split('\n') : text)
          }
        />
        <ListField
          label="Preferred tools"
          placeholder="Comma-separated tool names"
          value={parseNameList(properties[toolsKey]).join(', ')}
          normalizeText={(text) => parseNameList(text).join(', ')}
          onValueChange={(text) => setProperty(toolsKey, text && parseNameList(text))}
        />
      </div>
    </>
  );
}

export function FolderField({ draft: { folder }, onChange }: DraftFieldProps) {
  const { paths } = useFolders(folder, '/');
  const hint = GLOBAL_FOLDER_PATTERN.test(folder)
    ? 'Global: in use once it is saved.'
    : 'Available to an agent once the skill or this folder is granted.';
  return (
    <div>
      <TextField
        label="Folder"
        hint={hint}
        list="folders"
        value={folder}
        onValueChange={(text) => onChange({ folder: text })}
      />
      <datalist id="folders">
        {paths.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
    </div>
  );
}

function listNonEmptyLines(value: Json | undefined): string[] {
  return coerceList(value).flatMap((item) => coerceString(item)?.trim() || []);
}

interface ListFieldProps {
  label: string;
  placeholder: string;
  value: string;
  /** Converts the input text to the canonical form of `value`. */
  normalizeText(text: string): string;
  onValueChange(text: string): void;
}

/** Preserves the raw input, such as a trailing comma, while it normalizes to `value`. */
function ListField({ value, normalizeText, onValueChange, ...textAreaProps }: ListFieldProps) {
  const [inputText, setInputText] = useState(value);
  const handleChange = (text: string) => {
    setInputText(text);
    onValueChange(normalizeText(text));
  };
  return (
    <TextArea
      {...textAreaProps}
      value={normalizeText(inputText) === value ? inputText : value}
      onValueChange={handleChange}
    />
  );
}
