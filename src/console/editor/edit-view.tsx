import { Lock } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { OperationData } from '../../client/connection.ts';
import { getFileName } from '../../common/relative-path.ts';
import { coerceProperties } from '../../formats/properties.ts';
import { useGraphqlMutation, useGraphqlQuery } from '../api/queries.ts';
import { Button, LinkButton } from '../controls/button.tsx';
import { Page } from '../controls/page.tsx';
import { usePersistentDraft } from '../controls/persistent-draft.ts';
import { EmptyState, Notice, QueryResult } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { NotFound } from '../shell/not-found.tsx';
import { buildSkillUrl, type NodeLocation, useNodeLocation } from '../shell/urls.ts';
import { isEditable } from '../skill/skill.ts';
import { ConflictDialog } from './conflict-dialog.tsx';
import {
  type BaseVersion,
  buildNodeInput,
  createDraft,
  type Draft,
  isDraftChanged,
} from './draft.ts';
import { EditorPage } from './editor-page.tsx';

const PUBLISHED_SKILL_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) {
    skill(path: $path, workspace: $workspace) { properties body content version allowed package }
  }
`;
const UPDATE_SKILL_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String, $baseVersion: Int!, $input: NodeInput!) {
    updateNode(path: $path, workspace: $workspace, baseVersion: $baseVersion, input: $input) { version }
  }
`;

type PublishedSkill = OperationData<typeof PUBLISHED_SKILL_QUERY>['skill'];

export default function EditView() {
  const nodeLocation = useNodeLocation();
  const query = useGraphqlQuery(PUBLISHED_SKILL_QUERY, nodeLocation);
  return (
    <QueryResult query={query}>
      {({ skill }) => (
        <SkillEditPage
          key={nodeLocation.workspace}
          nodeLocation={nodeLocation}
          skill={skill}
          refetchSkill={query.refetch}
        />
      )}
    </QueryResult>
  );
}

function createBaseVersion({
  version,
  properties,
  body,
  content,
}: NonNullable<PublishedSkill>): BaseVersion {
  const isMarkdown = content?.trimStart().startsWith('---');
  return {
    version,
    properties: coerceProperties(properties),
    body: body ?? '',
    content: isMarkdown ? content : null,
  };
}

function SkillEditPage({
  nodeLocation,
  skill,
  refetchSkill,
}: {
  nodeLocation: NodeLocation;
  skill: PublishedSkill;
  refetchSkill(): void;
}) {
  const [storedDraft, setDraft] = usePersistentDraft<Draft>(buildSkillUrl(nodeLocation));
  const [isReviewing, setIsReviewing] = useState(false);
  const latestVersion = useMemo(() => skill && createBaseVersion(skill), [skill]);
  const initialDraft = useMemo(
    () => latestVersion && createDraft(latestVersion, ''),
    [latestVersion],
  );
  const saveMutation = useGraphqlMutation(UPDATE_SKILL_MUTATION, {
    inlineError: true,
    getRedirectUrl: () => buildSkillUrl(nodeLocation),
    onSuccess({ updateNode }) {
      setDraft(undefined);
      showToast(`Saved version ${updateNode?.version}`);
    },
  });
  const draft =
    storedDraft &&
    (isDraftChanged(storedDraft) || storedDraft.base.version === latestVersion?.version)
      ? storedDraft
      : initialDraft;
  const title = `Edit ${getFileName(nodeLocation.path)}`;
  if (!draft) return <NotFound resourceName="skill" />;

  const isReadOnly = !skill || !isEditable(skill);
  if (isReadOnly && !isDraftChanged(draft)) {
    return (
      <Page title={title}>
        <EmptyState
          icon={Lock}
          title="This skill is read-only"
          actions={<LinkButton href={buildSkillUrl(nodeLocation)}>Read it</LinkButton>}
        >
          {skill?.package
            ? `It belongs to the package ${skill.package}.`
            : 'Your roles do not let you change it.'}
        </EmptyState>
      </Page>
    );
  }

  const newerVersion =
    latestVersion && latestVersion.version !== draft.base.version ? latestVersion : undefined;
  const notice = isReadOnly ? (
    <Notice tone="warning">
      This skill was moved or deleted, or you may no longer change it. Your draft is preserved.
    </Notice>
  ) : (
    newerVersion && (
      <Notice
        tone="warning"
        actions={<Button onClick={() => setIsReviewing(true)}>Review changes</Button>}
      >
        Version {newerVersion.version} was published while you were editing. Your draft is
        preserved.
      </Notice>
    )
  );
  const saveDraft = () =>
    newerVersion
      ? setIsReviewing(true)
      : saveMutation.mutate(
          { ...nodeLocation, baseVersion: draft.base.version, input: buildNodeInput(draft) },
          { onError: () => refetchSkill() },
        );
  const resolveConflict = (mergedDraft: Draft) => {
    saveMutation.reset();
    setDraft(mergedDraft);
  };
  return (
    <>
      <EditorPage
        path={nodeLocation.path}
        onDraftChange={setDraft}
        onSave={saveDraft}
        title={title}
        draft={draft}
        notice={notice}
        saveMutation={saveMutation}
      />
      {isReviewing && newerVersion && (
        <ConflictDialog
          nodeLocation={nodeLocation}
          draft={draft}
          latestVersion={newerVersion}
          onDraftChange={resolveConflict}
          onClose={() => setIsReviewing(false)}
        />
      )}
    </>
  );
}
