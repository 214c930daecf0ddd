// Pose mode's script, which grows by a line with each command, key press and drag.

import { batch, computed, effect, signal, untracked } from '@preact/signals';
import type { FollowChain, Job, Point, Posed, Refusal } from 'ikbake';

import type { Script } from '../solver/calls.ts';
import { solver } from '../solver/index.ts';
import type { Watch } from '../solver/solver.ts';
import { messageOf, stem } from '../text.ts';
import { duration, pauseAt, playing, time } from './clock.ts';
import { characters, revision } from './library.ts';
import { profilesOf } from './profiles.ts';
import { SAMPLE_RIGS } from './samples.ts';
import { prepare, show } from './shown.ts';
import { startTask } from './tasks.ts';
import { mode } from './view.ts';
import { repetition, splitWait, withWait } from './waits.ts';

export interface Posable {
  key: string;
  label: string;
  job: Job;
  /** Whether it has chains that go on moving when it stands still. */
  swings: boolean;
}

/** The script's own half second between keys is too slow to steer by. */
const OPENING = ['step 0.2'];
/** For how many keys chains swing on after the last command. */
const WAITS = 20;
const MANNEQUIN: Posable = { key: ':mannequin', label: 'Mannequin', job: {}, swings: false };

export const posables = computed((): Posable[] => [
  MANNEQUIN,
  ...SAMPLE_RIGS.map((rig) => ({ ...rig, key: `:${rig.label}` })),
  ...characters.value.map(({ path }) => {
    const own = profilesOf([path]);
    const chains = own.flatMap(({ contents }) => (contents.follow ?? []) as FollowChain[]);
    const job = { onto: [path], profiles: own.map((profile) => profile.path) };
    return { key: path, label: stem(path), job, swings: chains.some((chain) => chain.mode !== 'path') };
  }),
]);
export const posedKey = signal(MANNEQUIN.key);
export const posed = computed(() => posables.value.find(({ key }) => key === posedKey.value) ?? MANNEQUIN);

/** Each figure keeps its own script. */
const scripts = signal<ReadonlyMap<string, string[]>>(new Map());
export const lines = computed(() => scripts.value.get(posed.value.key) ?? OPENING);
export const isBlank = computed(() => lines.value.length <= OPENING.length);
/** Chains start at rest and physics is off, so that a new line leaves the frames before it as they were. */
export const poseJob = computed((): Job => ({ ...posed.value.job, 'no-loop': true, 'no-physics': true }));

export const handles = signal<Posed['handles']>([]);
export const refusals = signal<Refusal[]>([]);
/** Why the last line could not be read. */
export const mistake = signal<string | null>(null);

/** The keys that are still to be waited out, for chains that swing. */
export const waitsLeft = signal(0);

let queue = Promise.resolve(true);

/** Runs changes in the order in which they were asked for, each on the script that the last one left. */
function change(work: (script: Script, watch: Watch) => Promise<void>): Promise<boolean> {
  const [before, { key }] = [queue, posed.peek()];
  const task = startTask('Posing', async (watch) => {
    await before;
    if (mode.value === 'pose' && posed.value.key === key) await work({ job: poseJob.value, lines: lines.value }, watch);
  });
  queue = task.finished;
  return queue;
}

/** Solves a script and shows it: playing on to its new end, or at that end. Unless it is a `draft`, it becomes the script. */
async function present(
  script: Script,
  line: string | undefined,
  how: 'play' | 'wait' | 'jump' | 'draft',
  watch: Watch,
): Promise<void> {
  const { key, label, swings } = posed.value;
  const result = await solver.call('pose', [script, line], watch);
  const entry = await prepare({ key: ':posed', label, role: 'character' }, result.job, result.playback, watch);
  if (mode.value !== 'pose' || posed.value.key !== key) return;
  batch(() => {
    const from = playing.value ? time.value : duration.value;
    show([entry]);
    if (how !== 'draft') scripts.value = new Map(scripts.value).set(key, result.lines);
    handles.value = result.handles;
    if (how !== 'wait') {
      refusals.value = line === undefined ? [] : result.refusals;
      mistake.value = null;
      waitsLeft.value = how === 'play' && swings ? WAITS : 0;
    }
    pauseAt(how === 'play' || how === 'wait' ? from : duration.value);
    playing.value = time.value < duration.value;
  });
}

/** Adds a line. An empty one repeats the last. Resolves to whether it could be read. */
export async function run(line: string): Promise<boolean> {
  const finished = await change(async (script, watch) => {
    await present(script, line.trim() || repetition(script.lines), 'play', watch).catch((error: unknown) => {
      watch.signal?.throwIfAborted();
      refusals.value = [];
      mistake.value = messageOf(error);
    });
  });
  return finished && mistake.value === null;
}

export function wait(): void {
  waitsLeft.value--;
  void change((script, watch) => present({ ...script, lines: withWait(script.lines) }, undefined, 'wait', watch));
}

export function undo(): void {
  void change((script, watch) =>
    present(
      { ...script, lines: isBlank.value ? OPENING : splitWait(script.lines)[0].slice(0, -1) },
      undefined,
      'jump',
      watch,
    ),
  );
}

export function clear(): void {
  void change((script, watch) => present({ ...script, lines: OPENING }, undefined, 'jump', watch));
}

/** Brings a handle toward a point in the file's world. The line that does so is kept only `atLast`. */
export function reach(node: number, point: Point, atLast: boolean): Promise<boolean> {
  return change(async (script, watch) => {
    const { commands } = await solver.call('reach', [script, node, point], watch);
    await present(script, commands || undefined, atLast ? 'jump' : 'draft', watch);
  });
}

/** Takes one step toward a point in the file's world. Resolves to whether there was one to take. */
export async function stepToward(point: Point): Promise<boolean> {
  let line = '';
  const finished = await change(async (script, watch) => {
    line = await solver.call('steer', [script, point], watch);
    if (line) await present(script, line, 'play', watch);
  });
  return finished && line !== '';
}

export function keepPosed(): void {
  effect(() => {
    if (mode.value !== 'pose') return;
    void [poseJob.value, revision.value];
    untracked(() => {
      show([]);
      void change((script, watch) => present(script, undefined, 'jump', watch));
    });
  });
}
