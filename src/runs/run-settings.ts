import { findPropertyEntries } from '../formats/flags.ts';
import {
  coerceBoolean,
  coerceString,
  getProperty,
  type Properties,
  parseNameList,
} from '../formats/properties.ts';
import { parseLimitProperty } from '../grants/render-index.ts';

const SELECTION_MODES = ['index', 'auto', 'both'] as const;

/** The properties of an agent that govern its runs. */
export interface RunSettings {
  selection: (typeof SELECTION_MODES)[number];
  /** True for `skill_policy: enforce`. */
  isPolicyEnforced: boolean;
  maxAutoSkills: number;
  maxAutoBodyLength: number;
  allowedModels: string[];
  shouldPreapproveTools: boolean;
  provider?: string;
  model?: string;
  /** One message for each invalid value, which names the fallback. */
  warnings: string[];
}

export function parseRunSettings(agent: Properties): RunSettings {
  const warnings: string[] = [];
  const rawSelection =
    coerceString(getProperty(agent, 'skill_selection'))?.trim().toLowerCase() || 'index';
  const selection = SELECTION_MODES.find((mode) => mode === rawSelection) ?? 'index';
  if (selection !== rawSelection) {
    warnings.push(`skill_selection "${rawSelection}" is treated as index; set index, auto or both`);
  }
  const policies = findPropertyEntries(agent, 'skill_policy')
    .map(([, value]) => (coerceString(value) ?? JSON.stringify(value)).trim().toLowerCase())
    .filter((value) => value !== '' && value !== 'null');
  const policy =
    policies.find((value) => value !== 'advisory') ??
    policies[0] ??
    (selection === 'index' ? 'advisory' : 'enforce');
  if (policy !== 'advisory' && policy !== 'enforce') {
    warnings.push(`skill_policy "${policy}" is treated as enforce; set advisory or enforce`);
  }
  return {
    selection,
    isPolicyEnforced: policy !== 'advisory',
    maxAutoSkills: parseLimitProperty(agent, 'max_auto_skills', 3),
    maxAutoBodyLength: parseLimitProperty(agent, 'max_auto_body', Number.POSITIVE_INFINITY),
    allowedModels: parseNameList(getProperty(agent, 'allowed_models')),
    shouldPreapproveTools: coerceBoolean(getProperty(agent, 'preapprove_skill_tools')) === true,
    provider: coerceString(agent.provider),
    model: coerceString(agent.model),
    warnings,
  };
}
