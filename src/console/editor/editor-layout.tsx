import { Code, Eye, Rows3 } from 'lucide-react';
import { useMemo, useState } from 'react';
import { coerceProperties, coerceString } from '../../formats/properties.ts';
import { executeOperation } from '../api/request.ts';
import { Button } from '../controls/button.tsx';
import { useDebouncedValue } from '../controls/hooks.ts';
import { ScrollArea } from '../controls/page.tsx';
import { Badge } from '../controls/status.tsx';
import { showErrorToast } from '../controls/toast.tsx';
import { createLineFinding, FindingList } from '../text/findings.tsx';
import { formatCount } from '../text/format.ts';
import { Markdown } from '../text/markdown.tsx';
import { MarkdownEditor } from '../text/markdown-editor.tsx';
import { type Draft, isDraftChanged, renderDraftSource } from './draft.ts';
import { FolderField, FrontmatterFields } from './frontmatter-fields.tsx';
import { CHECK_SKILL_QUERY, useSkillCheck } from './skill-check.ts';

const BODY_PLACEHOLDER = 'The steps to follow, in Markdown. Be concrete, and say what not to do.';

interface EditorLayoutProps {
  draft: Draft;
  /** The path of the skill, or the path at which a new skill would be created. */
  path: string | undefined;
  onChange(changes: Partial<Draft>): void;
}

/** Two panes: the fields and the text editor, and the preview with its diagnostics. */
export function EditorLayout({ draft, path, onChange }: EditorLayoutProps) {
  const [isPreviewing, setIsPreviewing] = useState(false);
  const { source, base } = draft;
  const isNew = base.version === 0;
  const content = useMemo(() => renderDraftSource(draft), [draft]);
  const checkResult = useSkillCheck(content, path, !isNew || isDraftChanged(draft));
  const previewFields =
    source === null
      ? draft
      : { properties: coerceProperties(checkResult?.properties), body: checkResult?.body ?? '' };
  const body = useDebouncedValue(previewFields.body, previewFields.body.length > 20_000 ? 600 : 60);
  const findings = (checkResult?.diagnostics ?? []).map((diagnostic) =>
    // Line numbers refer to the complete file, which only source mode shows.
    createLineFinding(source === null ? { ...diagnostic, line: null } : diagnostic),
  );

  async function switchToFieldMode(): Promise<void> {
    if (!isDraftChanged(draft))
      return onChange({ source: null, properties: base.properties, body: base.body });
    const { checkSkill } = await executeOperation(CHECK_SKILL_QUERY, { content, path });
    if (checkSkill.body === null)
      throw new Error('the source has an error; correct it before you switch to the fields');
    onChange({
      source: null,
      properties: coerceProperties(checkSkill.properties),
      body: checkSkill.body,
    });
  }

  return (
    <div className="split-view" data-previewing={isPreviewing}>
      <div className="pane">
        {(source === null || isNew) && (
          <div className="stack pane-fields">
            {source === null ? (
              <FrontmatterFields draft={draft} onChange={onChange} />
            ) : (
              <FolderField draft={draft} onChange={onChange} />
            )}
          </div>
        )}
        <div className="pane-header row">
          <h2 className="grow">{source === null ? 'Instructions' : 'SKILL.md'}</h2>
          {source !== null && (
            <Button
              variant="ghost"
              icon={Rows3}
              onClick={() => switchToFieldMode().catch(showErrorToast)}
            >
              Edit fields
            </Button>
          )}
          {source === null && (isNew || base.content !== null) && (
            <Button variant="ghost" icon={Code} onClick={() => onChange({ source: content })}>
              Edit source
            </Button>
          )}
        </div>
        {source === null ? (
          <MarkdownEditor
            key="body"
            label="Instructions"
            placeholderText={BODY_PLACEHOLDER}
            value={draft.body}
            onValueChange={(text) => onChange({ body: text })}
          />
        ) : (
          <MarkdownEditor
            key="source"
            label="SKILL.md"
            value={source}
            diagnostics={checkResult?.diagnostics}
            onValueChange={(text) => onChange({ source: text })}
          />
        )}
      </div>
      <section className="pane preview" aria-label="Preview">
        <ScrollArea className="page-body">
          <div className="content stack">
            <FindingList findings={findings} />
            <h2 className="title">
              {coerceString(previewFields.properties.name) ?? (
                <span className="muted">Preview</span>
              )}
            </h2>
            <p className="lead">{coerceString(previewFields.properties.description)}</p>
            <Markdown text={body} />
            {!isDraftChanged(draft) && isNew && (
              <p className="muted">
                The skill appears here as you type, with any parser diagnostics.
              </p>
            )}
          </div>
        </ScrollArea>
      </section>
      <div className="pane-switch row">
        <span className="grow">
          {findings.length > 0 && (
            <Badge tone="warning">{formatCount(findings.length, 'finding')}</Badge>
          )}
        </span>
        <Button icon={isPreviewing ? Code : Eye} onClick={() => setIsPreviewing(!isPreviewing)}>
          {isPreviewing ? 'Write' : 'Preview'}
        </Button>
      </div>
    </div>
  );
}
