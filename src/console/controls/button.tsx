import { Check, Copy, type LucideIcon } from 'lucide-react';
import { type ComponentProps, useState } from 'react';
import { Link } from 'wouter';
import { showErrorToast } from './toast.tsx';

interface ButtonStyleProps {
  variant?: 'primary' | 'danger' | 'ghost';
  icon?: LucideIcon;
}

export function Button({
  variant,
  icon: Icon,
  children,
  ...buttonProps
}: ButtonStyleProps & ComponentProps<'button'>) {
  return (
    <button type="button" className={`button ${variant ?? ''}`} {...buttonProps}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton(props: ButtonStyleProps & { href: string; children: string }) {
  const { variant, icon: Icon, href, children } = props;
  return (
    <Link href={href} className={`button ${variant ?? ''}`}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

export function IconButton(props: { icon: LucideIcon; label: string } & ComponentProps<'button'>) {
  const { icon: Icon, label, ...buttonProps } = props;
  return (
    <button
      type="button"
      className="button ghost square"
      aria-label={label}
      title={label}
      {...buttonProps}
    >
      <Icon />
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [isCopied, setIsCopied] = useState(false);
  // The Clipboard API is available only in a secure context (HTTPS or loopback).
  if (!isSecureContext) return null;
  const copyText = () =>
    navigator.clipboard.writeText(text).then(() => setIsCopied(true), showErrorToast);
  return (
    <IconButton
      icon={isCopied ? Check : Copy}
      label={isCopied ? 'Copied' : label}
      onClick={copyText}
      onBlur={() => setIsCopied(false)}
    />
  );
}
