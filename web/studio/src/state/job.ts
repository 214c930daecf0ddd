// The user's settings, and the job that they make. What plays and what is downloaded both come from here.

import { signal } from '@preact/signals';
import type { ClipRule, HandShape, Job, Travel } from 'ikbake';

import { fileName, stem } from '../text.ts';
import { isMmd, isMmdModel, mmdModel, sources, type Clip, type Source } from './library.ts';
import { profilesOf } from './profiles.ts';

/** The settings of one clip. */
export interface Edits {
  /** The first and last frames to keep. */
  trim?: readonly [number, number] | undefined;
  loop?: boolean;
  mirror?: boolean;
}

export const travel = signal<Travel>('hips');
export const hands = signal<HandShape>('auto');
export const physics = signal(true);
export const springs = signal(false);
const edits = signal<ReadonlyMap<string, Edits>>(new Map());

/** A job file cannot tell apart clips that have the same key, so they share their settings. */
function keyOf(clip: Clip): string {
  return `${fileName(clip.source)}:${clip.name}`.toLowerCase();
}

export function editsOf(clip: Clip): Edits {
  return edits.value.get(keyOf(clip)) ?? {};
}

export function edit(clip: Clip, change: Edits): void {
  edits.value = new Map(edits.value).set(keyOf(clip), { ...editsOf(clip), ...change });
}

export function isEdited(clip: Clip): boolean {
  return Object.values(editsOf(clip)).some(Boolean);
}

export function hasPhysics(onto: string[], clips: Clip[]): boolean {
  return onto.some(isMmdModel) || (mmdModel.value !== undefined && clips.some(isMmd));
}

export function hasSprings(onto: string[]): boolean {
  return onto.some((path) => /\.vrm$/i.test(path));
}

/** What picks a clip in a job on some files. If that would pick from another file too, it is cut `from` its own. */
function address(clip: Clip, files: Source[]): { pick: string; name: string; from?: string } {
  const name = clip.name.toLowerCase();
  const isNamesake = (other: Clip): boolean =>
    other !== clip && other.name.length === name.length && other.name.toLowerCase() === name;
  const byId = clip.id !== null && files.some((file) => file.path === clip.source && file.clips.some(isNamesake));
  const pick = byId ? String(clip.id) : clip.name;
  const isPicked = (other: Clip): boolean => isNamesake(other) || (byId && other.id === clip.id);
  if (!files.some((file) => file.path !== clip.source && file.clips.some(isPicked))) return { pick, name: clip.name };
  const cut = `${stem(clip.source)}_${pick}`;
  return { pick: cut, name: cut, from: `${fileName(clip.source)}:${pick}` };
}

function rule(clip: Clip): ClipRule {
  const { trim, loop, mirror } = editsOf(clip);
  return { name: clip.name, trim: trim?.join('..'), 'make-loop': loop || undefined, mirror: mirror || undefined };
}

/** The job that bakes `clips` onto some characters, or with none on their own rigs. Defaults are left out. */
export function jobOf(clips: Clip[], onto: string[]): Job {
  const paths = [...new Set(clips.map((clip) => clip.source))];
  const files = sources.value.filter(({ path }) => paths.includes(path));
  const addressed = clips.map((clip) => ({ clip, ...address(clip, files) }));
  const rules = addressed.flatMap(({ clip, name, from }) =>
    from || isEdited(clip) ? { ...rule(clip), name, from } : [],
  );
  const model = clips.some(isMmd) ? mmdModel.value : undefined;
  const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  return {
    sources: paths,
    clips: [...new Set(addressed.map(({ pick }) => pick))],
    onto: unlessEmpty(onto),
    model,
    profiles: unlessEmpty(profilesOf([...paths, ...onto, model]).map(({ path }) => path)),
    travel: travel.value === 'hips' ? undefined : travel.value,
    hands: hands.value === 'auto' ? undefined : hands.value,
    'no-physics': (!physics.value && hasPhysics(onto, clips)) || undefined,
    springs: (springs.value && hasSprings(onto)) || undefined,
    clip: unlessEmpty(rules),
  };
}

/** The job that shows a clip as it was made, to compare characters with. It is cut as theirs is, so that they keep in step. */
export function referenceJob(clip: Clip): Job {
  const job = jobOf([clip], []);
  const { name, trim, 'make-loop': loop } = rule(clip);
  return {
    ...job,
    travel: undefined,
    hands: undefined,
    clip: trim || loop ? [{ name, trim, 'make-loop': loop }] : undefined,
  };
}
