// The time on the timeline, which runs only while something plays.

import { batch, computed, effect, signal } from '@preact/signals';

import { leading, shown } from './shown.ts';
import { mode } from './view.ts';

export const time = signal(0);
export const playing = signal(false);
export const speed = signal(1);

export const duration = computed(() => Math.max(0, ...shown.value.map(({ playback }) => playback?.seconds ?? 0)));
export const frameRate = computed(() => leading.value?.playback?.frame_rate ?? 30);
export const frame = computed(() => Math.round(time.value * frameRate.value));
export const lastFrame = computed(() => Math.round(duration.value * frameRate.value));

/** Plays from the start, unless the user has asked their system for less motion. */
export function restart(): void {
  batch(() => {
    time.value = 0;
    playing.value = !matchMedia('(prefers-reduced-motion: reduce)').matches;
  });
}

export function pauseAt(seconds: number): void {
  batch(() => {
    playing.value = false;
    time.value = Math.min(Math.max(seconds, 0), duration.value);
  });
}

export function step(frames: number): void {
  pauseAt((frame.value + frames) / frameRate.value);
}

export function togglePlaying(): void {
  if (playing.value) return step(0);
  if (time.value >= duration.value) time.value = 0;
  playing.value = true;
}

function advance(seconds: number): void {
  const next = time.value + seconds * speed.value;
  if (next < duration.value) time.value = next;
  // A script stays on its last key, where the next command takes it up.
  else if (mode.value === 'pose') pauseAt(duration.value);
  else time.value = next % duration.value;
}

effect(() => {
  if (time.peek() > duration.value) time.value = 0;
  if (!playing.value || duration.value === 0) return;
  let before = performance.now();
  let request = requestAnimationFrame(function tick() {
    const now = performance.now();
    request = requestAnimationFrame(tick);
    // A hidden tab gets no frames, and should come back where it was.
    advance(Math.min(now - before, 250) / 1000);
    before = now;
  });
  return () => cancelAnimationFrame(request);
});
