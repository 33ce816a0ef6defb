import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { getErrorMessage } from '../../common/errors.ts';
import { createWarningDiagnostic, type Diagnostic } from '../../formats/diagnostic.ts';
import { isGitUrl } from './git-source.ts';
import type { SyncConfig } from './sync-config.ts';

const CONVENTIONAL_DIRECTORIES = ['.praisonai/skills', '.claude/skills', '.agents/skills'];
const SYSTEM_DIRECTORY = '/etc/praison/skills';

export interface SourceLocation {
  /** An absolute path or a git URL. */
  location: string;
  ref?: string | undefined;
  /** True for an auto-discovered directory, which need not exist. */
  optional?: boolean;
}

export interface SourceDiscoveryResult {
  /** In order of precedence. */
  locations: SourceLocation[];
  /** The absolute paths of the plugin modules. */
  pluginPaths: string[];
  diagnostics: Diagnostic[];
  /** True if a plugin failed. Its sources are then unknown, so the sync must not prune. */
  isIncomplete: boolean;
}

/** Lists the sources of `config`, including those that its plugins return. */
export async function discoverSources(config: SyncConfig): Promise<SourceDiscoveryResult> {
  const projectDirectory = dirname(config.file);
  const resolveProjectPath = (path: string): string =>
    resolve(projectDirectory, path.replace(/^~(?=\/|$)/, homedir));
  const diagnostics: Diagnostic[] = [];
  const configuredPaths = [...config.paths, ...config.dirs];
  let isIncomplete = false;
  for (const plugin of config.plugins) {
    const addWarning = (message: string): number =>
      diagnostics.push(createWarningDiagnostic(plugin, 1, message));
    try {
      for (const entry of await loadPluginSkillPaths(resolveProjectPath(plugin))) {
        if (typeof entry === 'string' && entry !== '') configuredPaths.push(entry);
        else addWarning('getSkills() returned an entry that is not a path; return strings only');
      }
    } catch (error) {
      addWarning(
        `the plugin failed (${getErrorMessage(error)}), so this sync removes nothing; fix the plugin`,
      );
      isIncomplete = true;
    }
  }

  const conventionalDirectories = [projectDirectory, homedir()].flatMap((baseDirectory) =>
    CONVENTIONAL_DIRECTORIES.map((directory) => join(baseDirectory, directory)),
  );
  const buildOptionalLocations = (directories: string[]): SourceLocation[] =>
    config.auto_discover ? directories.map((location) => ({ location, optional: true })) : [];
  const candidates: SourceLocation[] = [
    ...configuredPaths.map((path) => ({ location: resolveProjectPath(path) })),
    ...buildOptionalLocations(conventionalDirectories),
    ...config.git.map(({ url, ref }) => ({
      location: isGitUrl(url) ? url : pathToFileURL(resolveProjectPath(url)).href,
      ref,
    })),
    ...buildOptionalLocations([SYSTEM_DIRECTORY]),
  ];
  const locations = candidates.filter(
    (candidate, index) =>
      candidates.findIndex(
        ({ location, ref }) => location === candidate.location && ref === candidate.ref,
      ) === index,
  );
  const pluginPaths = config.plugins.map(resolveProjectPath);
  return { locations, pluginPaths, diagnostics, isIncomplete };
}

async function loadPluginSkillPaths(file: string): Promise<unknown[]> {
  if (!existsSync(file)) throw new Error('the file does not exist');
  // The query string bypasses the module cache, so that `sync --watch` reloads a changed plugin.
  const module = await import(`${pathToFileURL(file).href}?${statSync(file).mtimeMs}`);
  const plugin = typeof module.getSkills === 'function' ? module : module.default;
  if (typeof plugin?.getSkills !== 'function') throw new Error('it exports no getSkills()');
  const skills: unknown = await plugin.getSkills();
  if (!Array.isArray(skills)) throw new Error('getSkills() did not return a list');
  return skills;
}
