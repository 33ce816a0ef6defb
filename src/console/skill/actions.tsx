import {
  Bot,
  CopyPlus,
  Ellipsis,
  FolderInput,
  Pencil,
  Power,
  Trash2,
  UserPlus,
} from 'lucide-react';
import { useState } from 'react';
import { useUpdatableAgents } from '../agents/agent-options.ts';
import { useGrantSkill } from '../agents/grant-skill.ts';
import { useGraphqlMutation } from '../api/queries.ts';
import { Button, IconButton, LinkButton } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { TextField } from '../controls/field.tsx';
import { Menu, MenuItem } from '../controls/menu.tsx';
import { createLabelFilter, Picker } from '../controls/picker.tsx';
import { showToast } from '../controls/toast.tsx';
import { useUndelete } from '../library/deleted-list.tsx';
import { usePermission } from '../session/viewer.ts';
import { buildEditorUrl, buildSkillUrl } from '../shell/urls.ts';
import { isEditable, type Skill } from './skill.ts';
import { UsedByList } from './used-by-list.tsx';

const SET_ENABLED_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $enabled: Boolean!) {
    setSkillEnabled(path: $path, workspace: $workspace, enabled: $enabled) { path }
  }
`;
const OVERRIDE_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String) {
    overrideSkill(path: $path, workspace: $workspace) { path workspace }
  }
`;
const MOVE_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $to: String!) {
    moveNode(path: $path, workspace: $workspace, to: $to) { path workspace }
  }
`;
const DELETE_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String) { deleteNode(path: $path, workspace: $workspace) { count } }
`;

interface SkillDialogProps {
  skill: Skill;
  onClose(): void;
}

const DIALOGS = {
  grant: GrantPicker,
  setEnabled: SetEnabledDialog,
  override: OverrideDialog,
  move: MoveDialog,
  delete: DeleteDialog,
};

/** Renders only the actions that the viewer is allowed to perform on `skill`. */
export function SkillActions({ skill }: { skill: Skill }) {
  const [dialogName, setDialogName] = useState<keyof typeof DIALOGS>();
  const canOverride = usePermission('CREATE') && skill.package !== null;
  const canGrant = useUpdatableAgents().length > 0;
  const canSetEnabled = skill.allowed.includes('UPDATE') && skill.enabled !== null;
  const canDelete = skill.allowed.includes('DELETE') && skill.package === null;
  const ActiveDialog = dialogName && DIALOGS[dialogName];
  return (
    <>
      {(canSetEnabled || canDelete) && (
        <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
          {canSetEnabled && (
            <MenuItem icon={Power} onSelect={() => setDialogName('setEnabled')}>
              {skill.enabled ? 'Disable…' : 'Enable…'}
            </MenuItem>
          )}
          {canDelete && isEditable(skill) && (
            <MenuItem icon={FolderInput} onSelect={() => setDialogName('move')}>
              Move…
            </MenuItem>
          )}
          {canDelete && (
            <MenuItem icon={Trash2} onSelect={() => setDialogName('delete')}>
              Delete…
            </MenuItem>
          )}
        </Menu>
      )}
      {canGrant && (
        <Button icon={UserPlus} onClick={() => setDialogName('grant')}>
          Grant
        </Button>
      )}
      {isEditable(skill) && (
        <LinkButton href={buildEditorUrl(skill)} icon={Pencil}>
          Edit
        </LinkButton>
      )}
      {canOverride && (
        <Button icon={CopyPlus} onClick={() => setDialogName('override')}>
          Override
        </Button>
      )}
      {ActiveDialog && <ActiveDialog skill={skill} onClose={() => setDialogName(undefined)} />}
    </>
  );
}

function GrantPicker({ skill, onClose }: SkillDialogProps) {
  const [searchText, setSearchText] = useState('');
  const grantSkill = useGrantSkill();
  const options = useUpdatableAgents()
    .map((agent) => ({
      id: agent.path,
      icon: Bot,
      label: agent.path,
      onSelect: () => grantSkill(agent, skill),
    }))
    .filter(createLabelFilter(searchText));
  const query = { isFetching: false, error: null };
  return (
    <Picker
      title="Grant to an agent"
      placeholder="Grant to an agent…"
      onSearchTextChange={setSearchText}
      searchText={searchText}
      options={options}
      query={query}
      onClose={onClose}
    />
  );
}

function SetEnabledDialog({ skill, onClose }: SkillDialogProps) {
  const { path, workspace } = skill;
  const [enabled] = useState(!skill.enabled);
  const mutation = useGraphqlMutation(SET_ENABLED_MUTATION, {
    inlineError: true,
    onSuccess: onClose,
  });
  const label = enabled ? 'Enable' : 'Disable';
  const onSubmit = () => mutation.mutate({ path, workspace, enabled });
  return (
    <Dialog
      title={`${label} ${skill.name}?`}
      submit={{ label, danger: !enabled, onSubmit }}
      mutation={mutation}
      onClose={onClose}
    >
      <p className="muted">This takes effect immediately, including in active runs. It affects:</p>
      <UsedByList {...skill.usedBy} />
    </Dialog>
  );
}

function OverrideDialog({ skill: { path, workspace, ...skill }, onClose }: SkillDialogProps) {
  const mutation = useGraphqlMutation(OVERRIDE_MUTATION, {
    inlineError: true,
    getRedirectUrl: ({ overrideSkill }) => (overrideSkill ? buildEditorUrl(overrideSkill) : '/'),
  });
  const submit = { label: 'Copy and edit', onSubmit: () => mutation.mutate({ path, workspace }) };
  return (
    <Dialog title={`Override ${skill.name}?`} submit={submit} mutation={mutation} onClose={onClose}>
      <p className="muted">
        It belongs to the package {skill.package} and is read-only. A copy in /local/skills can be
        edited. Every agent that uses global skills gets the copy, unless it lists this one itself.
      </p>
    </Dialog>
  );
}

function MoveDialog({ skill: { path, workspace, name }, onClose }: SkillDialogProps) {
  const [newPath, setNewPath] = useState(path);
  const mutation = useGraphqlMutation(MOVE_MUTATION, {
    inlineError: true,
    getRedirectUrl: ({ moveNode }) => buildSkillUrl(moveNode ?? { path: newPath, workspace }),
  });
  const submit = {
    label: 'Move',
    disabled: newPath === path,
    onSubmit: () => mutation.mutate({ path, workspace, to: newPath }),
  };
  const hint =
    'Grants follow it. A skill directly in /local/skills or /skills is granted to every agent.';
  return (
    <Dialog title={`Move ${name}`} submit={submit} mutation={mutation} onClose={onClose}>
      <TextField label="New path" hint={hint} required value={newPath} onValueChange={setNewPath} />
    </Dialog>
  );
}

function DeleteDialog({ skill: { path, workspace, name, usedBy }, onClose }: SkillDialogProps) {
  const undeleteMutation = useUndelete();
  const mutation = useGraphqlMutation(DELETE_MUTATION, {
    inlineError: true,
    getRedirectUrl: () => '/',
    onSuccess: () =>
      showToast(`Deleted ${name}`, () => undeleteMutation.mutate({ path, workspace })),
  });
  const submit = {
    label: 'Delete',
    danger: true,
    onSubmit: () => mutation.mutate({ path, workspace }),
  };
  return (
    <Dialog title={`Delete ${name}?`} submit={submit} mutation={mutation} onClose={onClose}>
      <p className="muted">
        It can be restored with its history. Until then, it is unavailable to:
      </p>
      <UsedByList {...usedBy} />
    </Dialog>
  );
}
