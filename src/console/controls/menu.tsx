import * as Dropdown from '@radix-ui/react-dropdown-menu';
import { Check, ChevronDown, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

export function Menu({ trigger, children }: { trigger: ReactNode; children: ReactNode }) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>{trigger}</Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="menu" align="start" sideOffset={4} collisionPadding={12}>
          {children}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

export const MenuSeparator = Dropdown.Separator;

export function MenuItem(props: { icon: LucideIcon; onSelect(): void; children: string }) {
  return (
    <Dropdown.Item className="menu-item" onSelect={props.onSelect}>
      <props.icon />
      {props.children}
    </Dropdown.Item>
  );
}

interface RadioGroupProps {
  value: string;
  /** Maps each value to its label. The empty string is the default value. */
  options: Record<string, string>;
  onValueChange(value: string): void;
}

export function MenuRadioGroup({ value, options, onValueChange }: RadioGroupProps) {
  return (
    <Dropdown.RadioGroup value={value} onValueChange={onValueChange}>
      {Object.entries(options).map(([option, label]) => (
        <Dropdown.RadioItem key={option} value={option} className="menu-item">
          <span className="grow truncate">{label}</span>
          {option === value && <Check />}
        </Dropdown.RadioItem>
      ))}
    </Dropdown.RadioGroup>
  );
}

/** A chip that opens a menu of `options` for filtering a list. */
export function FilterMenu({ label, ...radioGroupProps }: RadioGroupProps & { label: string }) {
  const { value, options } = radioGroupProps;
  const trigger = (
    <button type="button" className="chip row" data-active={value !== ''}>
      <span className="truncate">{value ? `${label}: ${options[value] ?? value}` : label}</span>
      <ChevronDown />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuRadioGroup {...radioGroupProps} />
    </Menu>
  );
}
