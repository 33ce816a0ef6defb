import { useEffect, useMemo, useState } from 'react';
import { useViewer } from '../session/viewer.ts';
import { showErrorToast } from './toast.tsx';

/** Writes are throttled, because serializing a long draft on every keystroke delays typing. */
const WRITE_DELAY_MS = 300;

/** One `localStorage` entry, written at most once per `WRITE_DELAY_MS`. */
class DraftStorage<T> {
  readonly #key: string;
  #pendingValue: T | undefined;
  #timer: number | undefined;

  constructor(key: string) {
    this.#key = key;
  }

  read(): T | undefined {
    const json = localStorage.getItem(this.#key);
    return json === null ? undefined : JSON.parse(json);
  }

  write(value: T | undefined): void {
    this.#pendingValue = value;
    if (value === undefined) localStorage.removeItem(this.#key);
    else this.#timer ??= window.setTimeout(() => this.flush(), WRITE_DELAY_MS);
  }

  /** Writes the pending value. Returns false if the storage quota is exceeded. */
  flush(): boolean {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#pendingValue === undefined) return true;
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#pendingValue));
      this.#pendingValue = undefined;
      return true;
    } catch {
      showErrorToast(
        'browser storage is full, so your draft cannot be stored; save it before you leave',
      );
      return false;
    }
  }
}

/**
 * State that persists across reloads and sign-ins, keyed by tenant, actor and `name`. The value is
 * `undefined` if there is no draft; setting `undefined` removes the draft.
 */
export function usePersistentDraft<T>(
  name: string,
): [T | undefined, (value: T | undefined) => void] {
  const { tenant, actor } = useViewer();
  const key = `skillgraph.unsaved ${JSON.stringify([tenant, actor, name])}`;
  const storage = useMemo(() => new DraftStorage<T>(key), [key]);
  const [value, setValue] = useState(() => storage.read());

  useEffect(() => {
    const handleBeforeUnload = (event: Event) => storage.flush() || event.preventDefault();
    addEventListener('beforeunload', handleBeforeUnload);
    return () => {
      removeEventListener('beforeunload', handleBeforeUnload);
      storage.flush();
    };
  }, [storage]);

  function setDraft(nextValue: T | undefined): void {
    setValue(nextValue);
    storage.write(nextValue);
  }
  return [value, setDraft];
}
