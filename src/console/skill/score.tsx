import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Meter } from '../controls/status.tsx';
import { buildSkillUrl, type NodeLocation } from '../shell/urls.ts';

/** A list row with a link to `skill` and its `score`, from 0 to 1. */
export function ScoredSkillRow(props: {
  skill: NodeLocation & { name: string };
  score: number;
  children?: ReactNode;
}) {
  const { skill, score, children } = props;
  return (
    <li>
      <Link
        href={buildSkillUrl(skill)}
        title={skill.path}
        className="stretched-link grow truncate strong"
      >
        {skill.name}
      </Link>
      {children}
      <Score score={score} />
    </li>
  );
}

export function Score({ score }: { score: number }) {
  return (
    <span className="score muted small">
      <Meter ratio={score} />
      {score.toFixed(2)}
    </span>
  );
}
