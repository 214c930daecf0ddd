// The keys that work anywhere on the page, unless the focused control has its own use for them.

import type { Stage } from './stage/stage.ts';
import { duration, pauseAt, step, togglePlaying } from './state/clock.ts';
import { move } from './state/lead.ts';
import { undo } from './state/pose.ts';
import { dialog, mode, overlays } from './state/view.ts';

/** Radians. */
const ORBIT_STEP = Math.PI / 12;
const ZOOM_STEP = 0.85;

const MOVES: Partial<Record<string, string>> = {
  ArrowUp: 'f',
  ArrowDown: 'b',
  ArrowLeft: 'cc',
  ArrowRight: 'c',
  'Shift+ArrowLeft': 'l',
  'Shift+ArrowRight': 'r',
  PageUp: 'u',
  PageDown: 'd',
};

function actions(stage: Stage): Partial<Record<string, () => void>> {
  const { controls } = stage.viewer.camera;
  const flip = (name: keyof typeof overlays) => (): void => void (overlays[name].value = !overlays[name].value);
  return {
    ' ': togglePlaying,
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    'Shift+ArrowLeft': () => step(-10),
    'Shift+ArrowRight': () => step(10),
    ',': () => step(-1),
    '.': () => step(1),
    Home: () => pauseAt(0),
    End: () => pauseAt(duration.value),
    a: () => controls.rotateLeft(ORBIT_STEP),
    d: () => controls.rotateLeft(-ORBIT_STEP),
    w: () => controls.rotateUp(ORBIT_STEP / 2),
    s: () => controls.rotateUp(-ORBIT_STEP / 2),
    e: () => controls.dollyIn(ZOOM_STEP),
    q: () => controls.dollyOut(ZOOM_STEP),
    f: () => stage.resetCamera(),
    k: flip('skeleton'),
    g: flip('goals'),
    c: flip('contacts'),
    '/': () => document.querySelector<HTMLElement>('[type=search], .prompt input')?.focus(),
    '?': () => (dialog.value = 'keys'),
  };
}

function isForControl({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLElement)) return false;
  // Arrows have nothing to do in an empty command line, so they go on moving the figure.
  if (target.matches('.prompt input:placeholder-shown')) return !(key in MOVES);
  if (target.matches('select, input:not([type=checkbox], [type=range])')) return true;
  if (target.matches('[type=range]')) return /^(Arrow|Page|Home|End)/.test(key);
  return key === ' ' && target.matches('button, input');
}

export function listenToKeys(stage: Stage): void {
  const byKey = actions(stage);
  addEventListener('keydown', (event) => {
    if (event.defaultPrevented || event.altKey || dialog.value || isForControl(event)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : `${event.shiftKey ? 'Shift+' : ''}${event.key}`;
    const isPosing = mode.value === 'pose';
    const command = isPosing ? MOVES[key] : undefined;
    const plain = command ? (): void => move(command, event.repeat) : byKey[key];
    const action = event.ctrlKey || event.metaKey ? isPosing && key === 'z' && undo : plain;
    if (!action) return;
    event.preventDefault();
    action();
  });
}
