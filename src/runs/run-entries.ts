import type { Caller } from '../access/caller.ts';
import { type PageRequest, readFilteredPage, validatePageSize } from '../common/page.ts';
import { isAttachedSkill } from '../formats/attached-skill.ts';
import { buildAlias, formatAddress } from '../model/address.ts';
import type { RunEvent, SkillRef, StoredTurn, Turn } from '../model/run-record.ts';
import { listRunEntries, loadSkillListSnapshots } from '../storage/repositories/run-repository.ts';
import type { VisibleRun } from './run-history.ts';

/** Returns a page of the turns of `run`, without the data about skills that the caller may not read. */
export async function listRunTurns(
  caller: Caller,
  run: VisibleRun,
  { first, after }: PageRequest,
): Promise<Turn[]> {
  const limit = validatePageSize(first);
  const storedTurns = await listRunEntries<StoredTurn>(caller, run.id, 'turn', { after, limit });
  const snapshotIds = storedTurns.flatMap(({ listed, excluded }) => [listed, excluded]);
  const getSnapshot = await loadSkillListSnapshots(caller, snapshotIds);
  const turns = storedTurns.map(
    (turn): Turn => ({
      ...turn,
      listed: getSnapshot(turn.listed),
      excluded: getSnapshot(turn.excluded),
    }),
  );
  const isReadable = await createReadableSkillFilter(caller, turns.flatMap(extractSkillRefs));
  return turns.map((turn) => ({
    ...turn,
    candidates: turn.candidates.filter(isReadable),
    skills: turn.skills.filter(isReadable),
    listed: turn.listed.filter(isReadable),
    excluded: turn.excluded
      .filter(({ skill }) => isReadable(skill))
      .map((exclusion) =>
        isReadable(exclusion.by)
          ? exclusion
          : { ...exclusion, detail: 'another skill has its name' },
      ),
    notices: turn.notices.filter(({ skill }) => isReadable(skill)),
  }));
}

/** Returns a page of the events of `run`, without those about skills that the caller may not read. */
export async function listRunEvents(
  caller: Caller,
  run: VisibleRun,
  { first, after }: PageRequest,
): Promise<RunEvent[]> {
  const limit = validatePageSize(first) + 1;
  async function* readVisibleBatches(): AsyncGenerator<RunEvent[]> {
    for (;;) {
      const events = await listRunEntries<RunEvent>(caller, run.id, 'event', { after, limit });
      const isReadable = await createReadableSkillFilter(
        caller,
        events.map(({ skill }) => skill),
      );
      yield events.filter(({ skill }) => isReadable(skill));
      if (events.length < limit) return;
      after = events.at(-1)?.id;
    }
  }
  return (await readFilteredPage(readVisibleBatches(), first, ({ id }) => id)).nodes;
}

function extractSkillRefs(turn: Turn): (SkillRef | undefined)[] {
  return [
    ...turn.candidates,
    ...turn.skills,
    ...turn.listed,
    ...turn.excluded.flatMap(({ skill, by }) => [skill, by]),
    ...turn.notices.map(({ skill }) => skill),
  ];
}

/**
 * Returns a predicate for `skills` that uses the caller's current roles and ignores its grant, so
 * a revoked or deleted skill stays visible in the record.
 */
async function createReadableSkillFilter(
  caller: Caller,
  skills: (SkillRef | undefined)[],
): Promise<(skill?: SkillRef) => boolean> {
  if (caller.principal.isAdmin) return () => true;
  const reader = caller.withoutGrantScope();
  const skillsById = new Map(skills.flatMap((skill) => (skill ? [[skill.id, skill]] : [])));
  const readableIds = new Set<string>();
  await Promise.all(
    Array.from(skillsById, async ([id, skill]) => {
      const isReadable =
        isAttachedSkill(skill) ||
        (await reader.findNode(buildAlias('id', id))) ||
        (await reader.listDeletedNodes(formatAddress(skill))).some((node) => node.id === id);
      if (isReadable) readableIds.add(id);
    }),
  );
  return (skill) => !skill || readableIds.has(skill.id);
}
