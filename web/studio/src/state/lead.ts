// Leads the posed figure, by the keys or toward a point on the floor, at the pace at which its steps play.

import { computed, effect, signal } from '@preact/signals';
import type { Point } from 'ikbake';

import { duration, time } from './clock.ts';
import { posed, run, stepToward, wait, waitsLeft } from './pose.ts';
import { tasks } from './tasks.ts';
import { mode } from './view.ts';

/** Seconds of motion that may be left when the next step is solved, so that it follows without a pause. */
const LEAD_TIME = 0.1;

/** Whether pressing on the floor leads the figure, where it would otherwise turn the camera. */
export const leadsByPointer = signal(false);
/** Where the figure is heading, in its file's world. */
export const destination = signal<Point | null>(null);

const isReady = computed(() => tasks.value.length === 0 && duration.value - time.value < LEAD_TIME);

/** Runs a key's command. A key that is held repeats faster than the figure moves, so it waits its turn. */
export function move(command: string, isHeld = false): void {
  waitsLeft.value = 0;
  destination.value = null;
  if (!isHeld || isReady.value) void run(command);
}

export function keepLeading(): void {
  const key = computed(() => (mode.value === 'pose' ? posed.value.key : null));
  effect(() => {
    void key.value;
    waitsLeft.value = 0;
    destination.value = null;
    // Rig text is for snakes, ropes and carts, which are led more than they are posed.
    leadsByPointer.value = posed.peek().job.onto?.[0]?.endsWith('.rig') ?? false;
  });
  effect(() => {
    if (waitsLeft.value > 0 && !destination.value && isReady.value) wait();
  });
  const isStepping = signal(false);
  effect(() => {
    const point = destination.value;
    if (!point || isStepping.value || !isReady.value) return;
    isStepping.value = true;
    void stepToward(point).then((hasMoved) => {
      if (!hasMoved && destination.value === point) destination.value = null;
      isStepping.value = false;
    });
  });
}
