import { createPersistentStore } from '../controls/store.ts';

/** `light` or `dark`. Any other value selects the system theme. */
export const themeStore = createPersistentStore('skillgraph.theme');

function applyTheme(): void {
  document.documentElement.dataset.theme = themeStore.get() ?? '';
}

themeStore.subscribe(applyTheme);
applyTheme();
