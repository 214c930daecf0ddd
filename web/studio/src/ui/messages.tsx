// Progress, failures and warnings.

import { CircleX, TriangleAlert, X } from 'lucide-preact';
import type { JSX } from 'preact';

import { notices, type Notice } from '../state/notices.ts';
import type { Task } from '../state/tasks.ts';
import { count } from '../text.ts';
import { IconButton } from './controls.tsx';

export function TaskProgress({ task, floats }: { task: Task; floats?: boolean }): JSX.Element {
  const share = task.share.value;
  return (
    <div class={floats ? 'task card' : 'task'}>
      <span class="name" role="status">{`${task.label}…`}</span>
      {share ? <progress key="known" aria-label={task.label} value={share} /> : <progress aria-label={task.label} />}
      <button type="button" class="button" onClick={task.cancel}>
        Cancel
      </button>
    </div>
  );
}

export function NoticeList({ list }: { list: Notice[] }): JSX.Element {
  return (
    <ul class="messages" tabIndex={0} aria-label="Messages">
      {list.map(({ level, text }, index) => (
        <li key={index}>
          {level === 'error' ? (
            <CircleX class="bad" aria-label="Error" />
          ) : (
            <TriangleAlert class="warning" aria-label="Warning" />
          )}
          <span>{text}</span>
        </li>
      ))}
    </ul>
  );
}

export function Notices(): JSX.Element | null {
  const list = notices.value;
  if (list.length === 0) return null;
  const counts = (['error', 'warning'] as const).map(
    (level) => [list.filter((notice) => notice.level === level).length, level] as const,
  );
  return (
    <div class="notices card" role="alert">
      <header class="row">
        <span class="grow">
          {counts.flatMap(([number, level]) => (number > 0 ? count(number, level) : [])).join(' and ')}
        </span>
        <IconButton icon={X} label="Dismiss" onClick={() => (notices.value = [])} />
      </header>
      <NoticeList list={list} />
    </div>
  );
}
