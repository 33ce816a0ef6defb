import type { RunRecord, SkillRef } from './run-record.ts';

/** The state of a run. Each request reads it again, because runs do not increment the revision. */
export interface ActiveRun {
  tenant: string;
  key: string;
  record: RunRecord;
  /** The skills in the latest turn's prompt, by rank, as `formatActiveSkill` encodes them. */
  promptSkills: string[];
  /** The loaded or invoked skills, in order, as `formatActiveSkill` encodes them. */
  loadedSkills: string[];
  /** The storage keys of the run's uploads, in order. */
  uploadKeys: string[];
}

/** Encodes an active skill as the string that a run stores. */
export function formatActiveSkill({ id, version, name }: SkillRef, invoked = false): string {
  return `${id} ${version} ${name}${invoked ? ' invoked' : ''}`;
}

export function parseActiveSkill(encodedSkill: string): {
  id: string;
  name: string;
  invoked: boolean;
} {
  const [id = '', , name = '', invoked] = encodedSkill.split(' ');
  return { id, name, invoked: invoked !== undefined };
}
