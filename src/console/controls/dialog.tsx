import { X } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { Button, IconButton } from './button.tsx';
import { ErrorNotice } from './status.tsx';

interface ModalProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open while it is mounted. The browser traps the focus and restores it on close. */
export function Modal({
  title,
  wide,
  lightDismiss,
  onClose,
  children,
}: ModalProps & { lightDismiss?: boolean }) {
  const dialogRef = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = dialogRef.current;
    dialog?.showModal();
    const initialFocusSelector =
      'input:enabled:not([hidden]), textarea, select, footer [data-dismiss]';
    dialog?.querySelector<HTMLElement>(initialFocusSelector)?.focus({ preventScroll: true });
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={dialogRef}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-label={title}
      closedby={lightDismiss ? 'any' : 'closerequest'}
      onClose={onClose}
    >
      {children}
    </dialog>
  );
}

interface DialogProps extends ModalProps {
  /** The submit button. If omitted, the footer has only a "Done" button. */
  submit?: { label: string; danger?: boolean; disabled?: boolean; onSubmit(): void };
  mutation?: { isPending: boolean; error: Error | null };
  /** Rendered at the start of the footer. */
  extraActions?: ReactNode;
}

export function Dialog({ submit, mutation, extraActions, children, ...modalProps }: DialogProps) {
  return (
    <Modal {...modalProps}>
      <form
        className="dialog-form stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!mutation?.isPending) submit?.onSubmit();
        }}
      >
        <h2>{modalProps.title}</h2>
        {children}
        <ErrorNotice error={mutation?.error} />
        <footer className="row wrap">
          {extraActions}
          <Button data-dismiss onClick={modalProps.onClose}>
            {submit ? 'Cancel' : 'Done'}
          </Button>
          {submit && (
            <Button
              type="submit"
              variant={submit.danger ? 'danger' : 'primary'}
              disabled={submit.disabled || mutation?.isPending}
            >
              {submit.label}
            </Button>
          )}
        </footer>
        <IconButton icon={X} label="Close" onClick={modalProps.onClose} />
      </form>
    </Modal>
  );
}
