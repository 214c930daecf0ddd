// The small parts that every panel is made of.

import { X, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

interface SectionProps {
  title: string;
  /** Whether it takes the panel's spare height. */
  fill?: boolean;
  /** Shown at the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, fill, aside, children }: SectionProps): JSX.Element {
  return (
    <section class={fill ? 'section fill' : 'section'} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="grow" />
        {aside}
      </header>
      {children}
    </section>
  );
}

interface IconButtonProps {
  icon: LucideIcon;
  label: string;
  /** The key that does the same. */
  shortcut?: string;
  primary?: boolean;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon: Icon, label, shortcut, primary, ...rest }: IconButtonProps): JSX.Element {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return (
    <button
      type="button"
      class={primary ? 'icon-button primary' : 'icon-button'}
      aria-label={label}
      title={title}
      {...rest}
    >
      <Icon />
    </button>
  );
}

interface FieldProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function Switch({ label, value, onChange }: FieldProps<boolean>): JSX.Element {
  return (
    <label class="field">
      {label}
      <input
        type="checkbox"
        role="switch"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
    </label>
  );
}

export type Choices<T> = readonly (readonly [value: T, label: string])[];

export function Select<T extends string>({
  label,
  value,
  choices,
  onChange,
}: FieldProps<T> & { choices: Choices<T> }): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog that is open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" shortcut="Esc" onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}

/** What some keys or commands do. A row's alternatives are parted by two spaces. */
export function Keys({ keys }: { keys: readonly (readonly [keys: string, action: string])[] }): JSX.Element {
  return (
    <dl class="keys">
      {keys.flatMap(([names, action]) => [
        <dt key={names}>{names.split('  ').flatMap((name) => [<kbd key={name}>{name}</kbd>, ' '])}</dt>,
        <dd key={action}>{action}</dd>,
      ])}
    </dl>
  );
}
