import { useSyncExternalStore } from 'react';

interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

/** Creates a value that can be set outside React and read in components with `useStore`. */
export function createStore<T>(initialValue: T): Store<T> {
  let currentValue = initialValue;
  const listeners = new Set<() => void>();
  return {
    get: () => currentValue,
    set(value) {
      if (value === currentValue) return;
      currentValue = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Creates a store backed by `localStorage[key]` and synchronized between tabs. */
export function createPersistentStore(key: string): Store<string | null> {
  const store = createStore(localStorage.getItem(key));
  addEventListener('storage', (event) => {
    if (event.key === key) store.set(event.newValue);
  });
  return {
    ...store,
    set(value) {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, value);
      store.set(value);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
