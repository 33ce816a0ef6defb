import semver from 'semver';
import { createErrorDiagnostic, type Diagnostic } from '../diagnostic.ts';
import { parseYamlFile } from '../node-file.ts';
import { coerceList, coerceProperties, coerceString, type Properties } from '../properties.ts';

export interface PackageDependency {
  name: string;
  /** A semver range. */
  version: string;
}

export interface PackageManifest {
  name: string;
  version: string;
  dependencies: PackageDependency[];
}

/** Extracts the manifest from a package's properties. A dependency's version defaults to `*`. */
export function parseManifestProperties(properties: Properties): PackageManifest {
  return {
    name: coerceString(properties.name) ?? '',
    version: coerceString(properties.version) ?? '',
    dependencies: coerceList(properties.dependencies).map((dependency) => ({
      name: coerceString(dependency) ?? coerceString(coerceProperties(dependency).name) ?? '',
      version: coerceString(coerceProperties(dependency).version) ?? '*',
    })),
  };
}

/** Parses a `manifest.yaml` and reports all of its errors. Unknown keys are retained. */
export function parseManifestFile(
  bytes: Uint8Array,
  file: string,
): { properties: Properties | null; diagnostics: Diagnostic[] } {
  const { map, diagnostics, getKeyLine } = parseYamlFile(bytes, file, 'verbatim');
  if (!map) return { properties: null, diagnostics };
  const { name, version, dependencies } = parseManifestProperties(map);
  const errors: Diagnostic[] = [];
  const addError = (key: string, message: string): void => {
    errors.push(createErrorDiagnostic(file, getKeyLine(key), message));
  };
  if (name === '') {
    addError('name', 'the package has no name; add "name: …"');
  } else if (!/^[A-Za-z0-9][\w.-]{0,127}$/.test(name)) {
    addError('name', `"${name}" is not a package name; use letters, digits, ".", "_" and "-"`);
  }
  if (version === '') {
    addError('version', 'the package has no version; add "version: 1.0.0"');
  } else if (!parseSemver(version)) {
    addError('version', `"${version}" is not a version; use a semantic version such as 1.0.0`);
  }
  for (const dependency of dependencies) {
    if (dependency.name !== '' && semver.validRange(dependency.version) !== null) continue;
    const cause = `the dependency "${dependency.name}" needs a name and a semver range`;
    addError('dependencies', `${cause}; write it like {name: ai-tools, version: ">=1.0.0"}`);
  }
  return { properties: errors.length > 0 ? null : map, diagnostics: [...diagnostics, ...errors] };
}

/**
 * Returns an error for each dependency, of any package, that installing `manifest` leaves unmet.
 */
export function validateDependencies(
  manifest: PackageManifest,
  installedManifests: PackageManifest[],
): string[] {
  const otherManifests = installedManifests.filter(({ name }) => name !== manifest.name);
  const dependencyErrors = manifest.dependencies.flatMap(({ name, version }) => {
    const installed = otherManifests.find((other) => other.name === name);
    if (installed && isVersionInRange(installed.version, version)) return [];
    const actualState = installed ? `${installed.version} is installed` : 'it is not installed';
    return `${manifest.name} needs ${name} ${version}, but ${actualState}; import a matching version first`;
  });
  const dependentErrors = otherManifests.flatMap((other) =>
    other.dependencies
      .filter(
        ({ name, version }) =>
          name === manifest.name && !isVersionInRange(manifest.version, version),
      )
      .map(({ name, version }) => `${other.name} needs ${name} ${version}, not ${manifest.version}`)
      .map((cause) => `${cause}; upgrade or uninstall ${other.name} first`),
  );
  return [...dependencyErrors, ...dependentErrors];
}

function isVersionInRange(version: string, range: string): boolean {
  return semver.satisfies(parseSemver(version) ?? version, range, { includePrerelease: true });
}

/** Also accepts partial versions: `1` is `1.0.0`, and `1.10` is `1.10.0`. */
function parseSemver(version: string): string | null {
  return semver.valid(/^v?\d+(\.\d+)?$/.test(version) ? semver.coerce(version) : version);
}
