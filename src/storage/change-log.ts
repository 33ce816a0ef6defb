/**
 * What a write invalidates and a cached value depends on: an address, an alias, or a prefix that
 * ends in `/` and matches all of its descendants.
 */
export type DependencyKey = string;

/** Every write invalidates this key. */
export const ALL_KEYS: DependencyKey = '';

const MAX_LOGGED_KEYS = 200_000;

/** Whether `dependencyKeys` contains `key` or one of its prefixes. */
export function includesKeyOrPrefix(
  dependencyKeys: ReadonlySet<DependencyKey>,
  key: DependencyKey,
): boolean {
  return listKeyAndPrefixes(key).some((candidate) => dependencyKeys.has(candidate));
}

function listKeyAndPrefixes(key: DependencyKey): DependencyKey[] {
  const keys = [key];
  for (let index = key.indexOf('/'); index >= 0; index = key.indexOf('/', index + 1)) {
    keys.push(key.slice(0, index + 1));
  }
  return keys;
}

/** One server's bounded log of the keys that a tenant's recent writes invalidated. */
export class ChangeLog {
  /** Incremented by each `recordWrite`. It is local to this server, unlike the revision number. */
  sequenceNumber = 0;
  /** The writes up to and including this sequence number are no longer in the log. */
  #oldestSequenceNumber = 0;
  #entries: DependencyKey[][] = [];
  #keyCount = 0;
  readonly #sequenceNumbersByKey = new Map<DependencyKey, number>();

  /** Without `invalidatedKeys`, or if the log overflows, every cached value becomes invalid. */
  recordWrite(invalidatedKeys?: DependencyKey[]): void {
    this.sequenceNumber++;
    this.#keyCount += invalidatedKeys?.length ?? 0;
    if (!invalidatedKeys || this.#keyCount > MAX_LOGGED_KEYS) {
      this.#oldestSequenceNumber = this.sequenceNumber;
      this.#entries = [];
      this.#keyCount = 0;
      this.#sequenceNumbersByKey.clear();
      return;
    }
    this.#entries.push(invalidatedKeys);
    for (const key of [ALL_KEYS, ...invalidatedKeys.flatMap(listKeyAndPrefixes)]) {
      this.#sequenceNumbersByKey.set(key, this.sequenceNumber);
    }
  }

  isUnchangedSince(sequenceNumber: number, keys: readonly DependencyKey[]): boolean {
    if (sequenceNumber < this.#oldestSequenceNumber) return false;
    return keys.every((key) => (this.#sequenceNumbersByKey.get(key) ?? 0) <= sequenceNumber);
  }

  /** Returns undefined if the log no longer contains every write after `sequenceNumber`. */
  findKeysInvalidatedSince(sequenceNumber: number): Set<DependencyKey> | undefined {
    if (sequenceNumber < this.#oldestSequenceNumber) return undefined;
    return new Set(this.#entries.slice(sequenceNumber - this.#oldestSequenceNumber).flat());
  }
}
