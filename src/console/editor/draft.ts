import { applyPatch, structuredPatch } from 'diff';
import type { Properties } from '../../formats/properties.ts';
import { renderSkill } from '../../formats/render-skill.ts';

const MERGE_TIMEOUT_MS = 1_000;

interface SkillFields {
  properties: Properties;
  body: string;
}

/** The published version that an edit starts from. `version` is 0 for a new skill. */
export interface BaseVersion extends SkillFields {
  version: number;
  /** The complete SKILL.md, or null if the skill has none or the viewer cannot read it. */
  content: string | null;
}

export interface Draft extends SkillFields {
  base: BaseVersion;
  /** The path of the parent folder. Used only for a new skill. */
  folder: string;
  /** The complete file in source mode, where it takes precedence over `properties` and `body`. */
  source: string | null;
}

export function createDraft(base: BaseVersion, folder: string): Draft {
  return { base, folder, properties: base.properties, body: base.body, source: null };
}

/** Returns the properties that differ from `base`. A removed key has the value null. */
function getChangedProperties({ properties, base }: Draft): Properties {
  const keys = Object.keys({ ...base.properties, ...properties });
  const isPropertyChanged = (key: string) =>
    JSON.stringify(properties[key]) !== JSON.stringify(base.properties[key]);
  return Object.fromEntries(
    keys.filter(isPropertyChanged).map((key) => [key, properties[key] ?? null]),
  );
}

export function isDraftChanged(draft: Draft): boolean {
  if (draft.source !== null) return draft.source !== renderDraftSource(createDraft(draft.base, ''));
  return draft.body !== draft.base.body || Object.keys(getChangedProperties(draft)).length > 0;
}

/**
 * Returns `draft` as a SKILL.md file. An unchanged draft yields the published file byte for byte.
 */
export function renderDraftSource(draft: Draft): string {
  return draft.source ?? (isDraftChanged(draft) ? null : draft.base.content) ?? renderSkill(draft);
}

/** Includes only the changed fields, so that fields the viewer cannot read are preserved. */
export function buildNodeInput(draft: Draft): {
  content?: string;
  properties?: Properties;
  body?: string;
} {
  if (draft.source !== null) return { content: draft.source };
  const body = draft.body === draft.base.body ? undefined : draft.body;
  return { properties: getChangedProperties(draft), body };
}

/**
 * Merges the changes in `draft` onto the newer version `base`. If both changed the same property
 * or lines, the draft's property or entire text is used and `hasConflict` is true.
 */
export function rebaseDraft(
  draft: Draft,
  base: BaseVersion,
): { draft: Draft; hasConflict: boolean } {
  if (draft.source !== null) {
    const source = mergeText(draft.base.content ?? '', base.content ?? '', draft.source);
    return {
      draft: { ...draft, base, source: source ?? draft.source },
      hasConflict: source === undefined,
    };
  }
  const localChanges = getChangedProperties(draft);
  const remoteChanges = getChangedProperties({ ...draft, properties: base.properties });
  const mergedEntries = Object.entries({ ...base.properties, ...localChanges }).filter(
    ([key]) => localChanges[key] !== null,
  );
  const body = mergeText(draft.base.body, base.body, draft.body);
  return {
    draft: {
      ...draft,
      base,
      properties: Object.fromEntries(mergedEntries),
      body: body ?? draft.body,
    },
    hasConflict:
      body === undefined || Object.keys(localChanges).some((key) => key in remoteChanges),
  };
}

function mergeText(baseText: string, remoteText: string, localText: string): string | undefined {
  if (remoteText === localText) return localText;
  const patch = structuredPatch('', '', baseText, remoteText, '', '', {
    context: 1,
    timeout: MERGE_TIMEOUT_MS,
  });
  const mergedText = patch && applyPatch(localText, patch);
  return typeof mergedText === 'string' ? mergedText : undefined;
}
