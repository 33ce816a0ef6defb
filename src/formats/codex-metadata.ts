import { stringify } from 'yaml';
import { createWarningDiagnostic, type Diagnostic } from './diagnostic.ts';
import { parseFlagValue } from './flags.ts';
import { parseYamlFile } from './node-file.ts';
import { coerceProperties, isProperties, type Json, type Properties } from './properties.ts';
import { CODEX_MANUAL_ONLY_KEY, normalizeKey } from './property-keys.ts';
import { decodeText } from './text-decoding.ts';

/** The file of a skill from which Codex reads `policy.allow_implicit_invocation`. */
export const CODEX_METADATA_PATH = 'agents/openai.yaml';

const POLICY_KEY_PATTERN = /^allow[-_ ]?implicit[-_ ]?invocation$/;
const POLICY_LINE_PATTERN = /^[^#\n]{0,200}allow[-_ ]?implicit[-_ ]?invocation/im;

export interface CodexPolicy {
  isManualOnly: boolean;
  diagnostics: Diagnostic[];
}

/** Stored with a file reference, so that an edit can apply the policy without reading the blob. */
export interface CodexPolicyMarker {
  disablesModelInvocation?: true;
}

export function isCodexMetadataPath(path: string): boolean {
  return /^agents\/openai\.ya?ml$/i.test(path);
}

/** Reads `allow_implicit_invocation`. A value that cannot be parsed means manual-only. */
export function parseCodexPolicy(bytes: Uint8Array, file: string): CodexPolicy {
  const { map } = parseYamlFile(bytes, file, 'verbatim');
  const values = findPolicyValues(map).map(parseFlagValue);
  const isUnparseable =
    values.length > 0
      ? values.includes(undefined)
      : POLICY_LINE_PATTERN.test(decodeText(bytes).normalize('NFKC'));
  if (!isUnparseable) return { isManualOnly: values.includes(false), diagnostics: [] };
  const message =
    '"policy.allow_implicit_invocation" cannot be parsed as a boolean and is read as false; write true or false in valid YAML';
  return { isManualOnly: true, diagnostics: [createWarningDiagnostic(file, 1, message)] };
}

/** Returns the marker for the file at `path`, which is empty unless it makes a skill manual-only. */
export function buildCodexPolicyMarker(path: string, bytes: Uint8Array): CodexPolicyMarker {
  const isManualOnly = isCodexMetadataPath(path) && parseCodexPolicy(bytes, path).isManualOnly;
  return isManualOnly ? { disablesModelInvocation: true } : {};
}

/** Returns `properties` with the derived manual-only property exactly when a file is marked. */
export function applyCodexPolicy(
  properties: Properties,
  files: readonly ({ path: string } & CodexPolicyMarker)[],
): Properties {
  const isManualOnly = files.some((file) => file.disablesModelInvocation);
  return isManualOnly
    ? { ...properties, [CODEX_MANUAL_ONLY_KEY]: true }
    : omitCodexPolicy(properties);
}

/** Returns `properties` without the derived property, which is never written to a `SKILL.md`. */
export function omitCodexPolicy(properties: Properties): Properties {
  const { [CODEX_MANUAL_ONLY_KEY]: _, ...authoredProperties } = properties;
  return authoredProperties;
}

/**
 * Renders the metadata file of a manual-only skill, retaining the other keys of `storedBytes`.
 * Returns undefined if Codex already reads `storedBytes` as manual-only.
 */
export function renderManualOnlyMetadata(storedBytes: Uint8Array | undefined): string | undefined {
  const map = (storedBytes && parseYamlFile(storedBytes, CODEX_METADATA_PATH, 'core').map) ?? {};
  const policy = coerceProperties(map.policy);
  // The parser also accepts UTF-16, which contains NUL bytes and which Codex does not read.
  if (policy.allow_implicit_invocation === false && !storedBytes?.includes(0)) return undefined;
  const metadata = { ...map, policy: { ...policy, allow_implicit_invocation: false } };
  return stringify(metadata, { lineWidth: 0 });
}

function findPolicyValues(value: Json): Json[] {
  if (Array.isArray(value)) return value.flatMap(findPolicyValues);
  if (!isProperties(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    POLICY_KEY_PATTERN.test(normalizeKey(key)) ? [child] : findPolicyValues(child),
  );
}
