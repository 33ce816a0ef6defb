import { useState } from 'react';
import { coerceProperties, coerceString, type Properties } from '../../formats/properties.ts';
import { slugifySkillName } from '../../formats/skill-name.ts';
import { useGraphqlMutation } from '../api/queries.ts';
import { Dialog } from '../controls/dialog.tsx';
import { SelectField, TextArea, TextField } from '../controls/field.tsx';
import { usePersistentDraft } from '../controls/persistent-draft.ts';
import { buildAgentUrl } from '../shell/urls.ts';
import type { Agent } from './agent.ts';

const CREATE_AGENT_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $properties: JSON) { createAgent(path: $path, input: { properties: $properties }) { path } }
`;
const UPDATE_AGENT_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $version: Int!, $properties: JSON) {
    updateNode(path: $path, workspace: $workspace, baseVersion: $version, input: { properties: $properties }) { version }
  }
`;

export function NewAgentDialog({ onClose }: { onClose(): void }) {
  const [properties = {}, setProperties] = usePersistentDraft<Properties>('new agent');
  const [customPath, setCustomPath] = useState<string>();
  const path = customPath ?? `/agents/${slugifySkillName(coerceString(properties.title) ?? '')}`;
  const mutation = useGraphqlMutation(CREATE_AGENT_MUTATION, {
    inlineError: true,
    getRedirectUrl: () => buildAgentUrl({ path }),
    onSuccess: () => setProperties(undefined),
  });
  const submit = {
    label: 'Create agent',
    disabled: path.endsWith('/'),
    onSubmit: () => mutation.mutate({ path, properties }),
  };
  return (
    <Dialog title="New agent" submit={submit} mutation={mutation} onClose={onClose}>
      <AgentFields currentProperties={{}} changes={properties} onChange={setProperties} />
      <TextField label="Path" required value={path} onValueChange={setCustomPath} />
    </Dialog>
  );
}

export function AgentSettingsDialog({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const { path, workspace, version } = agent;
  const [properties = {}, setProperties] = usePersistentDraft<Properties>(buildAgentUrl(agent));
  const discardAndClose = () => {
    setProperties(undefined);
    onClose();
  };
  const mutation = useGraphqlMutation(UPDATE_AGENT_MUTATION, {
    inlineError: true,
    onSuccess: discardAndClose,
  });
  const submit = {
    label: 'Save',
    onSubmit: () => mutation.mutate({ path, workspace, version, properties }),
  };
  return (
    <Dialog
      title={`Settings of ${agent.name}`}
      wide
      submit={submit}
      mutation={mutation}
      onClose={discardAndClose}
    >
      <AgentFields
        currentProperties={coerceProperties(agent.properties)}
        changes={properties}
        onChange={setProperties}
      />
    </Dialog>
  );
}

interface AgentFieldsProps {
  currentProperties: Properties;
  /** Overrides `currentProperties`. A null value removes the key. */
  changes: Properties;
  onChange(changes: Properties): void;
}

function AgentFields({ currentProperties, changes, onChange }: AgentFieldsProps) {
  const bindProperty = (key: string) => ({
    value: coerceString({ ...currentProperties, ...changes }[key]) ?? '',
    onValueChange: (value: string) => onChange({ ...changes, [key]: value || null }),
  });
  return (
    <>
      <TextField label="Title" {...bindProperty('title')} />
      <TextArea label="System prompt" {...bindProperty('system_prompt')} />
      <div className="field-pair">
        <TextField label="Provider" {...bindProperty('provider')} />
        <TextField label="Model" {...bindProperty('model')} />
      </div>
      <SelectField label="Skill selection" {...bindProperty('skill_selection')}>
        <option value="">It sees an index, and loads what it needs</option>
        <option value="auto">The best matches are put into its prompt</option>
        <option value="both">Matches in the prompt, and the rest in the index</option>
      </SelectField>
    </>
  );
}
