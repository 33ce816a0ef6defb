import { type ComponentProps, type ReactNode, useId } from 'react';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  value: string;
  onValueChange(value: string): void;
}

interface ControlProps {
  id: string;
  className: string;
  value: string;
  'aria-describedby'?: string;
  onChange(event: { target: { value: string } }): void;
}

function Field(props: FieldProps & { children(controlProps: ControlProps): ReactNode }) {
  const { label, hint, value, onValueChange, children } = props;
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        className: 'input',
        value,
        'aria-describedby': hintId,
        onChange: (event) => onValueChange(event.target.value),
      })}
      {hint && (
        <p id={hintId} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField(props: FieldProps & ComponentProps<'input'>) {
  const { label, hint, value, onValueChange, ...elementProps } = props;
  return (
    <Field label={label} hint={hint} value={value} onValueChange={onValueChange}>
      {(controlProps) => <input autoComplete="off" {...controlProps} {...elementProps} />}
    </Field>
  );
}

export function TextArea(props: FieldProps & ComponentProps<'textarea'>) {
  const { label, hint, value, onValueChange, ...elementProps } = props;
  return (
    <Field label={label} hint={hint} value={value} onValueChange={onValueChange}>
      {(controlProps) => <textarea {...controlProps} {...elementProps} />}
    </Field>
  );
}

export function SelectField(props: FieldProps & { required?: boolean; children: ReactNode }) {
  const { required, children, ...fieldProps } = props;
  return (
    <Field {...fieldProps}>
      {(controlProps) => (
        <select required={required} {...controlProps}>
          {children}
        </select>
      )}
    </Field>
  );
}

/** The input for a sample user message, against which skills are matched. */
export function MessageInput({
  value,
  onValueChange,
}: Pick<FieldProps, 'value' | 'onValueChange'>) {
  return (
    <input
      className="input"
      aria-label="Message"
      placeholder="Type what a user might say"
      value={value}
      onChange={(event) => onValueChange(event.target.value)}
    />
  );
}
