import type { Caller } from '../access/caller.ts';
import type { Grant } from '../grants/grant.ts';
import type { GrantedSkill } from '../grants/order-candidates.ts';
import type { RunGrantResolver } from '../grants/run-grant-resolver.ts';
import { type ActiveRun, formatActiveSkill, parseActiveSkill } from '../model/active-run.ts';
import { createRunEvent, createSkillRef } from '../model/run-record.ts';
import type { RunEventWriter } from '../usage/run-event-writer.ts';
import type { UsageCounter } from '../usage/usage-counter.ts';
import { isUserInvocable, substituteArguments } from './invocation.ts';
import {
  type LoadedSkill,
  type LoadFailure,
  loadGrantedSkill,
  readGrantedSkillFile,
  type SkillFileResult,
} from './load-granted-skill.ts';
import { renderSkillGuidance } from './skill-guidance.ts';

/**
 * Loads skills and their files. In a run, each access is recorded before the result is returned.
 * Outside a run, loads are only counted.
 */
export class SkillLoader {
  readonly #grants: RunGrantResolver;
  readonly #eventWriter: RunEventWriter;
  readonly #usageCounter: UsageCounter;

  constructor(grants: RunGrantResolver, eventWriter: RunEventWriter, usageCounter: UsageCounter) {
    this.#grants = grants;
    this.#eventWriter = eventWriter;
    this.#usageCounter = usageCounter;
  }

  /** Appends the skill's guidance to the first chunk if `includesGuidance`, and always in a run. */
  async loadSkill(
    caller: Caller,
    name: string,
    offset = 0,
    includesGuidance = false,
  ): Promise<LoadedSkill | LoadFailure> {
    const run = caller.activeRun;
    const grant = await this.#grants.resolveGrant(caller);
    const loadableSkills =
      run && grant && offset > 0 ? listReadableSkills(run, grant) : grant?.loadableSkills;
    const result = await loadGrantedSkill(caller, grant, name, offset, loadableSkills);
    const granted = result.success ? loadableSkills?.get(result.name) : undefined;
    if (!result.success || !granted) {
      if (run && !result.success) await this.#recordFailure(run, grant, result);
      return result;
    }
    if (run) await this.#recordActivation(run, granted, { countsAsUse: offset === 0 });
    else if (offset === 0) this.#usageCounter.recordLoad(caller, granted);
    const guidance =
      (run || includesGuidance) && offset === 0 ? renderSkillGuidance(granted.skill) : '';
    return guidance ? { ...result, body: result.body.trimEnd() + guidance } : result;
  }

  async readSkillFile(caller: Caller, name: string, path: string): Promise<SkillFileResult> {
    const run = caller.activeRun;
    const grant = await this.#grants.resolveGrant(caller);
    const loadableSkills = run && grant ? listReadableSkills(run, grant) : grant?.loadableSkills;
    const result = await readGrantedSkillFile(caller, grant, name, path, loadableSkills);
    const skill = loadableSkills?.get(name.trim())?.skill;
    if (run && !result.success) await this.#recordFailure(run, grant, result, path);
    else if (run && skill) {
      const event = createRunEvent({ kind: 'FILE_READ', skill: createSkillRef(skill), file: path });
      await this.#eventWriter.writeUpdate(run, { events: [event] });
    }
    return result;
  }

  /** Returns the body with `rawArguments` substituted; null unless the skill is user-invocable. */
  async invokeSkill(caller: Caller, name: string, rawArguments: string): Promise<string | null> {
    const grant = await this.#grants.resolveGrant(caller);
    const granted = grant?.skills.find(
      (candidate) => candidate.name === name && isUserInvocable(candidate.skill),
    );
    const version = granted && (await caller.loadVersion(granted.skill));
    if (!granted || !version) return null;
    const text = substituteArguments(version.body, rawArguments.trim());
    await this.recordLoad(caller, granted, true);
    const guidance = renderSkillGuidance(granted.skill);
    return guidance ? text.trimEnd() + guidance : text;
  }

  /** Records a use of a skill whose content an adapter has read directly. */
  async recordLoad(caller: Caller, granted: GrantedSkill, isInvoked = false): Promise<void> {
    const run = caller.activeRun;
    if (run) await this.#recordActivation(run, granted, { countsAsUse: true, isInvoked });
    else this.#usageCounter.recordLoad(caller, granted);
  }

  #recordActivation(
    run: ActiveRun,
    granted: GrantedSkill,
    { countsAsUse, isInvoked }: { countsAsUse: boolean; isInvoked?: boolean },
  ): Promise<void> {
    const skill = createSkillRef(granted.skill);
    const isActive = [...run.promptSkills, ...run.loadedSkills].some(
      (activeSkill) => parseActiveSkill(activeSkill).id === skill.id,
    );
    return this.#eventWriter.writeUpdate(run, {
      events: [createRunEvent({ kind: 'LOAD', skill })],
      loadedSkills: [formatActiveSkill(skill, isInvoked)],
      // Loading a later chunk of an active skill does not count as another use.
      usedSkills: countsAsUse || !isActive ? [skill] : [],
    });
  }

  #recordFailure(
    run: ActiveRun,
    grant: Grant | null,
    { name, reason }: LoadFailure,
    file?: string,
  ): Promise<void> {
    const candidates = [...(grant?.skills ?? []), ...(grant?.excluded ?? [])];
    const node = candidates.find((candidate) => candidate.name === name)?.skill;
    const event = createRunEvent({
      kind: 'REFUSAL',
      skillName: name,
      skill: node && createSkillRef(node),
      file,
      reason,
    });
    return this.#eventWriter.writeUpdate(run, { events: [event] });
  }
}

/**
 * Returns the model-invocable skills and those that a user has invoked in `run`. The model may read
 * the files and the later chunks of both.
 */
function listReadableSkills(run: ActiveRun, grant: Grant): Map<string, GrantedSkill> {
  const invokedSkills = run.loadedSkills
    .map(parseActiveSkill)
    .filter(({ name, invoked }) => invoked && !grant.loadableSkills.has(name))
    .flatMap(({ id }) => grant.skills.find(({ skill }) => skill.id === id) ?? []);
  if (invokedSkills.length === 0) return grant.loadableSkills;
  return new Map([
    ...grant.loadableSkills,
    ...invokedSkills.map((granted) => [granted.name, granted] as const),
  ]);
}
