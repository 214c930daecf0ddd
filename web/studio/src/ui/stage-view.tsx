import { Bone, CircleSlash, Focus, FolderDown, Footprints, Target, type LucideIcon } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import type { Stage } from '../stage/stage.ts';
import { picked } from '../state/library.ts';
import { cancelled, solveAgain } from '../state/lineup.ts';
import { posed } from '../state/pose.ts';
import { shown } from '../state/shown.ts';
import { tasks } from '../state/tasks.ts';
import { dialog, followed, mode, overlays } from '../state/view.ts';
import { Notices, TaskProgress } from './messages.tsx';

const OVERLAYS: [keyof typeof overlays, string, string, LucideIcon][] = [
  ['skeleton', 'Skeleton', 'K', Bone],
  ['goals', 'Goals', 'G', Target],
  ['contacts', 'Contacts', 'C', Footprints],
];

/** Pixels from a figure's place on the floor down to its name. */
const TAG_DROP = 34;

/** Each figure's name, which follows it, and makes the camera keep to it. */
function Tags({ stage }: { stage: Stage }): JSX.Element {
  const { viewer } = stage;
  void stage.drawings.value;
  const tags = shown.value.map(({ key, label, figure }) => {
    const at = viewer.project(figure?.place());
    const isFollowed = followed.value === key;
    // Zoomed in on a face, a figure's feet are out of view, and its name must not be.
    const top = Math.min((at?.y ?? 0) + TAG_DROP, viewer.size.y - 32);
    return (
      <button
        key={key}
        type="button"
        class="tag name"
        hidden={!at || at.x < 0 || at.x > viewer.size.x}
        style={{ transform: `translate(${Math.round(at?.x ?? 0)}px, ${Math.round(top)}px)` }}
        title={isFollowed ? 'Follow all figures' : `Follow ${label}`}
        aria-pressed={isFollowed}
        onClick={() => (followed.value = isFollowed ? null : key)}
      >
        {label}
      </button>
    );
  });
  return <div>{shown.value.length > 1 && tags}</div>;
}

/** Why there is no figure. */
function Vacancy(): JSX.Element | null {
  if (shown.value.some(({ figure }) => figure) || tasks.value.length > 0 || mode.value === 'pose') return null;
  const problem = shown.value[0]?.problem;
  return (
    <div class="stage-empty">
      {cancelled.value || problem ? <CircleSlash /> : <FolderDown />}
      <strong>
        {cancelled.value ? 'Cancelled' : problem ? 'This cannot be played' : 'Drop a clip and a character'}
      </strong>
      {cancelled.value ? (
        <button type="button" class="button" onClick={solveAgain}>
          Solve it again
        </button>
      ) : (
        <p class="soft">{problem ?? 'Files, folders and zips sort themselves.'}</p>
      )}
    </div>
  );
}

function Floating(): JSX.Element {
  // The dialog shows its own.
  const task = dialog.value === 'download' ? undefined : tasks.value[0];
  return (
    <div class="floating">
      {task && <TaskProgress task={task} floats />}
      <Notices />
    </div>
  );
}

export function StageView({ stage }: { stage: Stage }): JSX.Element {
  const view = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => stage.mount(view.current as HTMLDivElement), [stage]);
  return (
    <section class="stage" aria-label="Stage">
      <div
        ref={view}
        class="view"
        tabIndex={0}
        role="application"
        aria-label="3D view. W, A, S and D orbit, and Q and E zoom."
      />
      <Vacancy />
      <Tags stage={stage} />
      <div class="stage-bar">
        <h2 class="stage-title name">{mode.value === 'pose' ? posed.value.label : picked.value?.name}</h2>
        <div class="segments" role="group" aria-label="View">
          {OVERLAYS.map(([name, label, key, Icon]) => (
            <button
              key={name}
              type="button"
              title={`${label} (${key})`}
              aria-pressed={overlays[name].value}
              onClick={() => (overlays[name].value = !overlays[name].value)}
            >
              <Icon />
              {label}
            </button>
          ))}
          <button
            type="button"
            aria-label="Reset the camera"
            title="Reset the camera (F)"
            onClick={() => stage.resetCamera()}
          >
            <Focus />
          </button>
        </div>
      </div>
      <Floating />
    </section>
  );
}
