import { Download, File as FileIcon } from 'lucide-react';
import { Link } from 'wouter';
import { getFileName } from '../../common/relative-path.ts';
import { useGraphqlQuery } from '../api/queries.ts';
import { executeOperation } from '../api/request.ts';
import { IconButton } from '../controls/button.tsx';
import { List } from '../controls/page.tsx';
import { Badge, QueryResult } from '../controls/status.tsx';
import { showErrorToast } from '../controls/toast.tsx';
import { buildSkillUrl, useSearchParams } from '../shell/urls.ts';
import { CodeBlock } from '../text/code-block.tsx';
import { formatFileSize } from '../text/format.ts';
import type { Skill } from './skill.ts';

const MAX_PREVIEW_BYTES = 2 ** 20;

const DEFINITION_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String) { skill(path: $path, workspace: $workspace) { content } }
`;
const FILE_TEXT_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $file: String!) {
    skill(path: $path, workspace: $workspace) { file(path: $file) { text } }
  }
`;
const FILE_BYTES_QUERY = /* GraphQL */ `
  query ($path: String!, $workspace: String, $file: String!) {
    skill(path: $path, workspace: $workspace) { file(path: $file) { base64 } }
  }
`;

export function FilesTab({ skill }: { skill: Skill }) {
  const [{ file }] = useSearchParams();
  const selectedFile = skill.files.find(({ path }) => path === file);
  const renderFileLink = (label: string, path?: string) => (
    <Link
      href={buildSkillUrl(skill, { tab: 'files', file: path })}
      className="stretched-link grow truncate"
      title={label}
      aria-current={path === selectedFile?.path || undefined}
    >
      {label}
    </Link>
  );
  return (
    <div className="with-list">
      <List>
        <li>
          <FileIcon />
          {renderFileLink('Definition')}
        </li>
        {skill.files.map(({ path, size }) => (
          <li key={path}>
            <FileIcon />
            {renderFileLink(path, path)}
            <span className="muted small nowrap">{formatFileSize(size)}</span>
          </li>
        ))}
      </List>
      {selectedFile ? (
        <FilePreview skill={skill} file={selectedFile} />
      ) : (
        <DefinitionPreview skill={skill} />
      )}
    </div>
  );
}

function DefinitionPreview({ skill: { path, workspace } }: { skill: Skill }) {
  return (
    <QueryResult query={useGraphqlQuery(DEFINITION_QUERY, { path, workspace })}>
      {({ skill }) => (
        <CodeBlock
          title="Definition"
          text={skill?.content}
          fallbackText="Some of its fields are hidden from you."
        />
      )}
    </QueryResult>
  );
}

function FilePreview({
  skill: { path, workspace },
  file,
}: {
  skill: Skill;
  file: Skill['files'][number];
}) {
  const variables = { path, workspace, file: file.path };
  const canPreview = file.size <= MAX_PREVIEW_BYTES;
  const query = useGraphqlQuery(FILE_TEXT_QUERY, variables, { enabled: canPreview });
  const downloadFile = async () => {
    const { skill } = await executeOperation(FILE_BYTES_QUERY, variables);
    saveFile(getFileName(file.path), skill?.file?.base64);
  };
  const fileActions = (
    <>
      {file.executable && <Badge>Executable</Badge>}
      <IconButton
        icon={Download}
        label="Download"
        onClick={() => downloadFile().catch(showErrorToast)}
      />
    </>
  );
  if (!canPreview)
    return (
      <CodeBlock
        title={file.path}
        titleSuffix={fileActions}
        fallbackText="This file is too large to show."
      />
    );
  return (
    <QueryResult query={query}>
      {({ skill }) => (
        <CodeBlock
          title={file.path}
          titleSuffix={fileActions}
          text={skill?.file?.text}
          fallbackText="This file is not text."
        />
      )}
    </QueryResult>
  );
}

/** The MIME type is fixed, so that the browser never renders a skill's file in this origin. */
function saveFile(fileName: string, base64: string | undefined): void {
  if (base64 === undefined) throw new Error(`file "${fileName}" no longer exists; reload the page`);
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
