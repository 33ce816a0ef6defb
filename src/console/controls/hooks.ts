import { useEffect, useEffectEvent, useState, useSyncExternalStore } from 'react';

/** Returns the latest `value` that stayed unchanged for `delayMs`. */
export function useDebouncedValue<T>(value: T, delayMs: number): T {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return debouncedValue;
}

const narrowViewportQuery = matchMedia('(width < 760px)');

function subscribeToViewport(listener: () => void): () => void {
  narrowViewportQuery.addEventListener('change', listener);
  return () => narrowViewportQuery.removeEventListener('change', listener);
}

/** Whether the viewport is below the mobile breakpoint of the style sheets. */
export function useIsNarrowViewport(): boolean {
  return useSyncExternalStore(subscribeToViewport, () => narrowViewportQuery.matches);
}

export const MODIFIER_KEY_LABEL = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

/**
 * Calls `onTrigger` when `shortcut` (such as `/` or `mod+k`) is pressed outside a dialog. A
 * shortcut without `mod+` is also ignored in text inputs and menus.
 */
export function useShortcut(shortcut: string, onTrigger: () => void): void {
  const handleKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const hasModifier = event.metaKey || event.ctrlKey;
    if (event.altKey || `${hasModifier ? 'mod+' : ''}${event.key}` !== shortcut) return;
    const ignoredSelector = `dialog${hasModifier ? '' : ', input, textarea, select, [contenteditable], [role=menu]'}`;
    if (event.target instanceof Element && event.target.closest(ignoredSelector)) return;
    event.preventDefault();
    onTrigger();
  });
  useEffect(() => {
    addEventListener('keydown', handleKeyDown);
    return () => removeEventListener('keydown', handleKeyDown);
  }, []);
}
