// The figures on the stage, and the loading of their models.

import { computed, signal } from '@preact/signals';
import type { Job, Playback } from 'ikbake';
import { animationClip } from 'ikbake/three';

import { Figure } from '../scene/figure.ts';
import { loadModel } from '../scene/model.ts';
import { solver } from '../solver/index.ts';
import type { Watch } from '../solver/solver.ts';
import { revision } from './library.ts';
import { followed } from './view.ts';

/** A place on the stage. */
export interface Slot {
  key: string;
  label: string;
  /** `rest` is a figure that stands still, to have its joints clicked. */
  role: 'source' | 'character' | 'rest';
  /** The file whose bone map bears on it. */
  file?: string;
}

/** A slot with a figure and what it plays, or else with the problem. */
export interface Shown extends Slot {
  figure?: Figure;
  playback?: Playback;
  problem?: string;
  warnings: string[];
  /** Gives the figure its clip. */
  start?: () => void;
}

export const shown = signal<Shown[]>([]);

/** The figure whose frames and contacts the timeline has. */
export const leading = computed(() => {
  const moving = shown.value.filter(({ playback }) => playback);
  return (
    moving.find(({ key }) => key === followed.value) ?? moving.find(({ role }) => role === 'character') ?? moving[0]
  );
});

/** Makes a slot ready to show the `playback` of a `job`. The slot's model is kept if it is still the right one. */
export async function prepare(slot: Slot, job: Job, playback: Playback, watch: Watch): Promise<Shown> {
  const key = `${revision.value} ${playback.model_key}`;
  const present = shown.value.find((other) => other.key === slot.key)?.figure;
  const figure =
    present?.key === key
      ? present
      : new Figure(key, await loadModel(await solver.call('model', [job], watch)), playback.orientation.hips);
  if (slot.role === 'rest')
    return { ...slot, figure, warnings: [], start: () => figure.play(null, playback.orientation) };
  const clip = await animationClip(playback, figure.model.gltf);
  return { ...slot, figure, playback, warnings: [], start: () => figure.play(clip, playback.orientation) };
}

/** Replaces all that is on the stage at once. */
export function show(next: Shown[]): void {
  const before = shown.peek();
  for (const entry of next) if (!before.includes(entry)) entry.start?.();
  shown.value = next;
  for (const { figure } of before) if (!next.some((entry) => entry.figure === figure)) figure?.release();
}
