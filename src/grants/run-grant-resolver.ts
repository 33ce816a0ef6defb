import { LRUCache } from 'lru-cache';
import type { Caller } from '../access/caller.ts';
import { createVisibleNode } from '../access/visible-node.ts';
import { compareCodePoints } from '../common/code-points.ts';
import { ApplicationError } from '../common/errors.ts';
import type { ActiveRun } from '../model/active-run.ts';

import type { AttachedDirectory, RunUpload } from '../model/run-upload.ts';
import { computeSha256 } from '../platform/hash.ts';
import { createSortableId } from '../platform/ids.ts';

import type { Database } from '../storage/database.ts';
import {
  insertRunUpload,
  loadRunUploadDirectories,
} from '../storage/repositories/run-upload-repository.ts';
import type { GrantCandidate, GrantSource } from './candidate-collector.ts';
import { Grant } from './grant.ts';
import { resolveCallerGrant } from './resolve-grant.ts';

const MAX_UPLOADS_PER_RUN = 20;
const MAX_CACHED_BYTES = 32 * 2 ** 20;

/** Resolves a run's grant: the agent's grant with the host's capabilities and attached skills. */
export class RunGrantResolver {
  readonly #database: Database;
  readonly #grantSerialNumbers = new WeakMap<Grant, number>();
  #lastSerialNumber = 0;
  // Separate from the revision cache, so that runs cannot evict the grants of agents.
  readonly #variantCache = new LRUCache<string, Grant>({
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: ({ inputs }) => 16_000 + inputs.candidates.length * 600,
  });
  readonly #uploadCache = new LRUCache<string, AttachedDirectory[]>({
    maxSize: MAX_CACHED_BYTES,
    sizeCalculation: (directories) => 200 + JSON.stringify(directories).length * 2,
  });

  constructor(database: Database) {
    this.#database = database;
  }

  /** Resolves the caller's grant, in its run if it has one. */
  resolveGrant(caller: Caller): Promise<Grant | null> {
    const run = caller.activeRun;
    const needsVariant = run && (run.record.equipment || run.uploadKeys.length > 0);
    return needsVariant
      ? this.#resolveVariant(caller, run, run.uploadKeys)
      : resolveCallerGrant(caller);
  }

  resolveGrantWithoutAttachments(caller: Caller, run: ActiveRun): Promise<Grant | null> {
    return run.record.equipment
      ? this.#resolveVariant(caller, run, [])
      : resolveCallerGrant(caller);
  }

  /** Returns the directories of the uploads. A later directory replaces one with the same name. */
  async loadAttachedDirectories(uploadKeys: string[]): Promise<AttachedDirectory[]> {
    const directories = (await Promise.all(uploadKeys.map((key) => this.#loadUpload(key)))).flat();
    return [...new Map(directories.map((directory) => [directory.folder, directory])).values()];
  }

  /**
   * Stores the skills of `upload` as versions without a library node. A `Caller` reads them like
   * any other version, but they are reachable only through the run's grant. Returns the upload key.
   */
  async storeUpload(
    { tenant, key: runKey, uploadKeys }: ActiveRun,
    upload: RunUpload,
  ): Promise<string> {
    if (uploadKeys.length >= MAX_UPLOADS_PER_RUN) {
      const cause = `the run has reached its limit of ${MAX_UPLOADS_PER_RUN} uploads`;
      const hint = 'attach several skills in one upload, or start a new run';
      throw new ApplicationError('LIMIT_EXCEEDED', `${cause}; ${hint}`);
    }
    const key = `${runKey}.${createSortableId()}`;
    await insertRunUpload(this.#database, tenant, key, upload);
    this.#uploadCache.set(key, upload.directories);
    return key;
  }

  async #resolveVariant(
    caller: Caller,
    run: ActiveRun,
    uploadKeys: string[],
  ): Promise<Grant | null> {
    const baseGrant = await resolveCallerGrant(caller);
    if (!baseGrant) return null;
    const serialNumber = this.#grantSerialNumbers.getOrInsertComputed(
      baseGrant,
      () => ++this.#lastSerialNumber,
    );
    const key = computeSha256(JSON.stringify([serialNumber, run.record.equipment, uploadKeys]));
    const cachedGrant = this.#variantCache.get(key);
    if (cachedGrant) return cachedGrant;

    const attachedCandidates = (await this.loadAttachedDirectories(uploadKeys))
      .flatMap(({ node }) => node ?? [])
      .sort((a, b) => compareCodePoints(a.name, b.name) || compareCodePoints(a.path, b.path))
      .map(
        (node): GrantCandidate => ({
          name: node.name,
          source: 'RUN',
          skill: createVisibleNode(node),
          isDirectlyReferenced: false,
        }),
      );
    const filterBySource = (...sources: GrantSource[]): GrantCandidate[] =>
      baseGrant.inputs.candidates.filter(({ source }) => sources.includes(source));
    const candidates = [
      ...filterBySource('AGENT', 'STEP'),
      ...attachedCandidates,
      ...filterBySource('INSTALLATION', 'PACKAGE'),
    ];
    const grant = new Grant({ ...baseGrant.inputs, candidates }, run.record.equipment);
    this.#variantCache.set(key, grant);
    return grant;
  }

  async #loadUpload(key: string): Promise<AttachedDirectory[]> {
    const cachedDirectories = this.#uploadCache.get(key);
    if (cachedDirectories) return cachedDirectories;
    const directories = await loadRunUploadDirectories(this.#database, key);
    this.#uploadCache.set(key, directories);
    return directories;
  }
}
