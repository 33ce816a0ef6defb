import { useSkillCheck } from '../editor/skill-check.ts';
import { createLineFinding, FindingList } from '../text/findings.tsx';
import { MarkdownEditor } from '../text/markdown-editor.tsx';

/** The editor in which a reviewer changes a proposed SKILL.md. */
export default function ProposalEditor(props: {
  path: string;
  content: string;
  onContentChange(content: string): void;
}) {
  const diagnostics = useSkillCheck(props.content, props.path)?.diagnostics;
  return (
    <>
      <div className="card">
        <MarkdownEditor
          label="SKILL.md"
          value={props.content}
          onValueChange={props.onContentChange}
          diagnostics={diagnostics}
        />
      </div>
      <FindingList findings={diagnostics?.map(createLineFinding) ?? []} />
    </>
  );
}
