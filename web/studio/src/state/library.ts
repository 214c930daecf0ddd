// The clips and characters that have been added, and which of them are chosen.

import { computed, signal } from '@preact/signals';
import type { ClipSummary, Sorted } from 'ikbake';

export interface Clip extends ClipSummary {
  /** The path of its file. */
  source: string;
  /** Its place in that file's list. */
  entry: number;
}

export interface Source {
  path: string;
  format: string;
  clips: Clip[];
}

export type Character = Sorted['characters'][number];

/** The latest come first. */
export const sources = signal<Source[]>([]);
export const characters = signal<Character[]>([]);
export const clips = computed(() => sources.value.flatMap((source) => source.clips));
/** Counts the times that files were added, since any of them may replace a model or supply its textures. */
export const revision = signal(0);

/** The clip that plays. */
export const picked = signal<Clip | null>(null);
/** The clips to download. With none, it is the one that plays. */
export const ticked = signal<ReadonlySet<Clip>>(new Set());
/** The paths of the characters to show and to download. */
export const chosen = signal<ReadonlySet<string>>(new Set());
export const chosenPaths = computed(() =>
  characters.value.map(({ path }) => path).filter((path) => chosen.value.has(path)),
);
export const showSource = signal(true);
/** The path of the MMD model that MMD motions play on. */
export const mmdModel = signal<string | undefined>(undefined);

export function isMmd(clip: Clip): boolean {
  return sources.value.some(({ path, format }) => path === clip.source && format.startsWith('MikuMikuDance'));
}

export function isMmdModel(path: string): boolean {
  return characters.value.some((character) => character.model && character.path === path);
}

export function toggled<T>(set: ReadonlySet<T>, member: T): Set<T> {
  const copy = new Set(set);
  if (!copy.delete(member)) copy.add(member);
  return copy;
}
