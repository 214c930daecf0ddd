// Solves the clip that is picked for each figure, whenever anything that bears on it changes.

import { batch, computed, effect, signal } from '@preact/signals';
import { describe, type Job } from 'ikbake';

import { solver } from '../solver/index.ts';
import type { Watch } from '../solver/solver.ts';
import { messageOf, stem } from '../text.ts';
import { mapped } from './bones.ts';
import { restart } from './clock.ts';
import { jobOf, referenceJob } from './job.ts';
import { characters, chosenPaths, picked, revision, showSource, type Clip } from './library.ts';
import { profiles } from './profiles.ts';
import { prepare, show, shown, type Shown, type Slot } from './shown.ts';
import { startTask } from './tasks.ts';
import { mode } from './view.ts';

interface Wanted extends Slot {
  /** With no `sources`, it is for a character at rest. */
  job: Job;
  entry?: number;
}

/** Whether the user cancelled the solve of what is picked. */
export const cancelled = signal(false);
const attempt = signal(0);

export function solveAgain(): void {
  attempt.value++;
}

function onCharacter(clip: Clip, file: string): Wanted {
  return { key: file, label: stem(file), role: 'character', file, job: jobOf([clip], [file]), entry: clip.entry };
}

function toAnimate(clip: Clip): Wanted[] {
  const onto = chosenPaths.value;
  // With no character, the source is what would be downloaded, so every setting applies to it.
  const job = onto.length > 0 ? referenceJob(clip) : jobOf([clip], []);
  const source: Wanted = { key: ':source', label: 'Source', role: 'source', job, entry: clip.entry };
  return [...(showSource.value || onto.length === 0 ? [source] : []), ...onto.map((file) => onCharacter(clip, file))];
}

/** A file at rest, beside the result of its bone map: its own motion, or for a source a character's. */
function toMap(clip: Clip | null, file: string): Wanted[] {
  const isCharacter = characters.value.some(({ path }) => path === file);
  const job = isCharacter || !clip ? { onto: [file] } : { sources: [file], clips: jobOf([clip], []).clips };
  const result = isCharacter ? file : chosenPaths.value[0];
  const rest: Wanted = { key: ':rest', label: 'Rest pose', role: 'rest', job };
  return clip && result ? [rest, onCharacter(clip, result)] : [rest];
}

const wanted = computed((): Wanted[] => {
  if (mode.value === 'bones') return mapped.value ? toMap(picked.value, mapped.value) : [];
  return picked.value ? toAnimate(picked.value) : [];
});

/** All that a slot's result depends on. */
function signature(slot: Wanted): string {
  const used = [...profiles.value.values()].filter(({ path }) => slot.job.profiles?.includes(path));
  return JSON.stringify([revision.value, slot, used]);
}

async function solve({ job, entry, ...slot }: Wanted, watch: Watch): Promise<Shown> {
  if (!job.sources) {
    const posed = await solver.call('pose', [{ job, lines: [] }], watch);
    return prepare(slot, posed.job, posed.playback, watch);
  }
  const { clips, errors, warnings } = await solver.call('play', [job], watch);
  const playback = clips.find((clip) => clip.entry === entry) ?? clips[0];
  if (!playback) throw new Error(errors.map(describe).join('\n') || 'This clip is for another kind of body.');
  return { ...(await prepare(slot, job, playback, watch)), warnings: warnings.map(describe) };
}

const signatures = new WeakMap<Shown, string>();

async function solveAll(slots: (readonly [Wanted, string])[], watch: Required<Watch>): Promise<Shown[]> {
  const results: Shown[] = [];
  for (const [slot, key] of slots) {
    watch.progress(results.length, slots.length);
    const failed = (error: unknown): Shown => ({ ...slot, problem: messageOf(error), warnings: [] });
    const result =
      shown.value.find((entry) => signatures.get(entry) === key) ?? (await solve(slot, watch).catch(failed));
    watch.signal.throwIfAborted();
    signatures.set(result, key);
    results.push(result);
  }
  return results;
}

export function keepSolved(): void {
  let played: Clip | null = null;
  effect(() => {
    cancelled.value = false;
    if (mode.value === 'pose') {
      played = null;
      return;
    }
    void attempt.value;
    const clip = picked.value;
    const slots = wanted.value.map((slot) => [slot, signature(slot)] as const);
    let isCurrent = true;
    const task = startTask(`Solving ${clip?.name ?? ''}`, async (watch) => {
      const results = await solveAll(slots, watch);
      batch(() => {
        show(results);
        if (clip !== played) restart();
      });
      played = clip;
    });
    void task.finished.then((isFinished) => {
      if (isFinished || !isCurrent) return;
      // What was there is not what would be downloaded now.
      show([]);
      cancelled.value = true;
    });
    return () => {
      isCurrent = false;
      task.cancel();
    };
  });
}
