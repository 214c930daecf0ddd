// The bone map that is being corrected.

import { batch, computed, effect, signal } from '@preact/signals';
import type { JointSummary, RigSummary } from 'ikbake';

import { solver } from '../solver/index.ts';
import { characters, chosenPaths, isMmd, picked, revision } from './library.ts';
import { changeBones, profiles } from './profiles.ts';
import { startTask } from './tasks.ts';
import { mode } from './view.ts';

const asked = signal<string | null>(null);

/** Every character, and the source that plays if its skeleton is its own. */
export const mappable = computed(() => {
  const clip = picked.value;
  const source = clip && !isMmd(clip) && clip.id === null ? [clip.source] : [];
  return [...new Set([...characters.value.map(({ path }) => path), ...source])];
});

/** The path of the file whose map is shown. */
export const mapped = computed(
  () =>
    [asked.value, ...chosenPaths.value, ...mappable.value].find((path) => path && mappable.value.includes(path)) ??
    null,
);
/** Its skeleton, as it is read with the corrections so far. */
export const rig = signal<RigSummary | null>(null);
/** The bone that the next click gives a joint. */
export const bone = signal<string | null>(null);
export const corrections = computed(() => profiles.value.get(mapped.value ?? '')?.contents.bones ?? {});

export function mapBonesOf(path: string): void {
  batch(() => {
    asked.value = path;
    bone.value = null;
    mode.value = 'bones';
  });
}

/** The joint that a bone has: the user's choice, which stands even if the map as a whole is refused, or else the one found. */
export function jointOf(name: string): JointSummary | undefined {
  const choice = corrections.value[name];
  return rig.value?.joints.find((joint) =>
    choice === undefined ? joint.bone === name : joint.name === choice || joint.index === choice,
  );
}

export function boneOf(joint: JointSummary): string | undefined {
  return [...Object.keys(corrections.value), joint.bone ?? ''].find((name) => name && jointOf(name) === joint);
}

/** Gives the current bone a joint, or `false` to leave it out, or `undefined` to have it looked for. */
export function assign(joint: JointSummary | false | undefined): void {
  const [file, name] = [mapped.value, bone.value];
  if (!file || !name) return;
  // A name outlasts a new export of the file, but several joints may share it.
  const isUnique = joint && rig.value?.joints.filter((other) => other.name === joint.name).length === 1;
  const choice = joint && (isUnique ? joint.name : joint.index);
  // A joint plays one part, so it gives up any other that the user gave it.
  const isTaken = (other: unknown): boolean => !!joint && (other === joint.name || other === joint.index);
  startTask('Changing the bone map', () =>
    changeBones(file, (bones) => {
      const others = Object.entries(bones).filter(([other, its]) => other !== name && !isTaken(its));
      return Object.fromEntries(choice === undefined ? others : [...others, [name, choice]]);
    }),
  );
}

export function resetBones(): void {
  const file = mapped.value;
  if (file) startTask('Changing the bone map', () => changeBones(file, () => ({})));
}

export function keepInspected(): void {
  let inspected: string | null = null;
  effect(() => {
    if (mode.value !== 'bones') return;
    void revision.value;
    const file = mapped.value;
    if (file !== inspected) rig.value = null;
    inspected = file;
    if (!file) return;
    const profile = profiles.value.get(file)?.path;
    return startTask('Reading the skeleton', async (watch) => {
      rig.value = (await solver.call('inspect', [file, profile], watch)).rigs[0] ?? null;
    }).cancel;
  });
}
