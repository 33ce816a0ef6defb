import { memoizeByObject } from '../common/memoize-by-object.ts';
import { getProperty, type Properties, parseNameList } from '../formats/properties.ts';
import type { HostCapabilities } from '../model/run-record.ts';

const parseRequirements = memoizeByObject((enforcedProperties: Properties) =>
  (['tools', 'servers'] as const).map((kind) => ({
    kind,
    fallbackFor: parseNameList(getProperty(enforcedProperties, `fallback_for_${kind}`)),
    requires: parseNameList(getProperty(enforcedProperties, `requires_${kind}`)),
  })),
);

/** Describes the first requirement of a skill that `capabilities` do not meet, if there is one. */
export function findUnmetRequirement(
  enforcedProperties: Properties,
  capabilities: HostCapabilities,
): string | undefined {
  for (const { kind, fallbackFor, requires } of parseRequirements(enforcedProperties)) {
    const availableNames = capabilities[kind];
    const presentName = fallbackFor.find((name) => availableNames.includes(name));
    if (presentName) return `it is a fallback for "${presentName}", which the agent has`;
    const missingName = requires.find((name) => !availableNames.includes(name));
    if (missingName) return `it requires "${missingName}", which the agent lacks`;
  }
  return undefined;
}
