import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { getErrorMessage } from '../../common/errors.ts';
import { formatSentence } from '../text/format.ts';
import { createStore, useStore } from './store.ts';

const TOAST_DURATION_MS = 6_000;

interface Toast {
  text: string;
  tone: 'success' | 'danger';
  onUndo?: () => void;
}

const toastStore = createStore<Toast | undefined>(undefined);

export function showToast(text: string, onUndo?: () => void): void {
  const toast: Toast = { text, tone: 'success', onUndo };
  toastStore.set(toast);
  setTimeout(() => toastStore.get() === toast && toastStore.set(undefined), TOAST_DURATION_MS);
}

/** Shows the message of `error` until the toast is dismissed or replaced. */
export function showErrorToast(error: unknown): void {
  toastStore.set({ text: formatSentence(getErrorMessage(error)), tone: 'danger' });
}

export function ToastRegion() {
  const toast = useStore(toastStore);
  const dismissToast = () => toastStore.set(undefined);
  const handleUndo = () => {
    dismissToast();
    toast?.onUndo?.();
  };
  return (
    <div className="toasts" role="status">
      {toast && (
        <div className="toast row" data-tone={toast.tone}>
          {toast.tone === 'success' ? <CircleCheck /> : <CircleAlert />}
          <span className="grow">{toast.text}</span>
          {toast.onUndo && (
            <button type="button" className="button" onClick={handleUndo}>
              Undo
            </button>
          )}
          <button
            type="button"
            className="button ghost square"
            aria-label="Dismiss"
            onClick={dismissToast}
          >
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
