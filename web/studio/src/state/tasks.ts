// Work that the user waits for, sees the progress of, and may cancel.

import { signal, type Signal } from '@preact/signals';

import type { Watch } from '../solver/solver.ts';
import { messageOf } from '../text.ts';
import { notify } from './notices.ts';

export interface Task {
  label: string;
  /** From 0 to 1, once it is known. */
  share: Signal<number | undefined>;
  cancel: () => void;
  /** Whether it ran to its end. A failure has become a notice. */
  finished: Promise<boolean>;
}

export const tasks = signal<Task[]>([]);

export function startTask(label: string, work: (watch: Required<Watch>) => Promise<void>): Task {
  const controller = new AbortController();
  const share = signal<number>();
  const progress = (done: number, total: number): void => {
    share.value = total > 1 ? done / total : undefined;
  };
  const run = async (): Promise<boolean> => {
    try {
      // The work starts outside whichever effect asked for it, which would otherwise depend on all that it reads.
      await Promise.resolve();
      await work({ signal: controller.signal, progress });
      return true;
    } catch (error) {
      if (!controller.signal.aborted) notify({ level: 'error', text: messageOf(error) });
      return false;
    } finally {
      tasks.value = tasks.peek().filter((other) => other !== task);
    }
  };
  const task: Task = { label, share, cancel: () => controller.abort(), finished: run() };
  tasks.value = [...tasks.peek(), task];
  return task;
}
