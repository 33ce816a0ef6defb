import { useMutation } from '@tanstack/react-query';
import { Lock } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { coerceProperties, coerceString } from '../../formats/properties.ts';
import { refreshQueries } from '../api/queries.ts';
import { executeOperation } from '../api/request.ts';
import { Page } from '../controls/page.tsx';
import { usePersistentDraft } from '../controls/persistent-draft.ts';
import { EmptyState } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { usePermission } from '../session/viewer.ts';
import { buildSkillUrl } from '../shell/urls.ts';
import { buildNodeInput, createDraft, type Draft } from './draft.ts';
import { EditorPage } from './editor-page.tsx';
import { CHECK_SKILL_QUERY } from './skill-check.ts';

const CREATE_SKILL_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $input: NodeInput!) { createSkill(path: $path, input: $input) { path } }
`;

/** Outside the global folders and `/library`, so that saving a new skill grants it to nobody. */
const DEFAULT_FOLDER = '/drafts';

const EMPTY_DRAFT = createDraft(
  { version: 0, properties: {}, body: '', content: null },
  DEFAULT_FOLDER,
);

function buildSkillPath({ folder }: Draft, name: string | undefined): string | undefined {
  return name && `${folder.trim().replace(/\/$/, '')}/${name}`;
}

async function resolveSkillName({ source, properties }: Draft): Promise<string | undefined> {
  if (source === null) return coerceString(properties.name);
  const { checkSkill } = await executeOperation(CHECK_SKILL_QUERY, { content: source });
  const firstError = checkSkill.diagnostics.find(({ severity }) => severity === 'error');
  if (firstError) throw new Error(firstError.message);
  return coerceString(coerceProperties(checkSkill.properties).name);
}

async function createSkill(draft: Draft): Promise<string> {
  const path = buildSkillPath(draft, await resolveSkillName(draft));
  if (!path) throw new Error('the skill has no name; set "name"');
  await executeOperation(CREATE_SKILL_MUTATION, { path, input: buildNodeInput(draft) });
  return path;
}

export default function NewView() {
  const [draft = EMPTY_DRAFT, setDraft] = usePersistentDraft<Draft>('new skill');
  const saveMutation = useMutation({
    mutationFn: createSkill,
    onSuccess(path) {
      setDraft(undefined);
      void refreshQueries();
      navigate(buildSkillUrl({ path }));
      showToast(`Saved ${path}`);
    },
  });
  if (!usePermission('CREATE')) {
    return (
      <Page title="New skill">
        <EmptyState icon={Lock} title="You may not create skills">
          Ask an admin for a role that allows it, such as editor.
        </EmptyState>
      </Page>
    );
  }
  return (
    <EditorPage
      title="New skill"
      draft={draft}
      path={
        draft.source === null
          ? buildSkillPath(draft, coerceString(draft.properties.name))
          : undefined
      }
      saveMutation={saveMutation}
      onDraftChange={setDraft}
      onSave={() => saveMutation.mutate(draft)}
    />
  );
}
