import { createPersistentStore, createStore } from '../controls/store.ts';

export const tokenStore = createPersistentStore('skillgraph.token');

/** The tenant that the installation admin has selected. */
export const tenantStore = createPersistentStore('skillgraph.tenant');

/** Whether the server has rejected the token. Views stay mounted, so unsaved input is preserved. */
export const sessionExpiredStore = createStore(false);

tokenStore.subscribe(() => sessionExpiredStore.set(false));

export function signIn(token: string): void {
  tokenStore.set(token);
  tenantStore.set(null);
  sessionExpiredStore.set(false);
}

export function signOut(): void {
  tokenStore.set(null);
  tenantStore.set(null);
}
