import { Link } from 'wouter';
import { isAttachedSkill } from '../../formats/attached-skill.ts';
import { buildSkillUrl } from '../shell/urls.ts';

interface SkillVersion {
  name: string;
  path: string;
  workspace: string;
  version: number;
}

/** Links to the version of `skill` that a run used. */
export function SkillVersionLink({ skill, className }: { skill: SkillVersion; className: string }) {
  const label = (
    <>
      <span className="strong">{skill.name}</span>{' '}
      <span className="muted small">v{skill.version}</span>
    </>
  );
  // An attached skill exists only within its run.
  if (isAttachedSkill(skill))
    return <span className={className.replace('stretched-link', '')}>{label}</span>;
  return (
    <Link href={buildSkillUrl(skill, { version: skill.version })} className={className}>
      {label}
    </Link>
  );
}
