// Failures and warnings that belong to no figure on the stage.

import { signal } from '@preact/signals';
import { describe, type Note } from 'ikbake';

export interface Notice {
  level: 'error' | 'warning';
  text: string;
}

export const notices = signal<Notice[]>([]);

export function noticesOf({ errors, warnings }: { errors: Note[]; warnings: Note[] }): Notice[] {
  const at = (level: Notice['level'], notes: Note[]): Notice[] =>
    notes.map((note) => ({ level, text: describe(note) }));
  return [...at('error', errors), ...at('warning', warnings)];
}

export function notify(...added: Notice[]): void {
  const earlier = notices.peek().filter(({ text }) => !added.some((notice) => notice.text === text));
  notices.value = [...added, ...earlier];
}
