import type { Reply } from '../wasm/ikbake.js';
import { call } from './error.js';
import type { Playback, Progress } from './types.js';

/** Calls the module, and parses its reply. `complete` puts the reply's arrays in their places. */
export function ask<T>(work: () => Reply, complete?: (result: T, reply: Reply) => void): T {
  const reply = call(work);
  try {
    const result = JSON.parse(reply.json()) as T;
    complete?.(result, reply);
    return result;
  } finally {
    reply.free();
  }
}

/** Replaces the ranges that playbacks come with by views of the reply's numbers. */
export function fillKeys(playbacks: Playback[], reply: Reply): void {
  const numbers = reply.numbers() as Float32Array<ArrayBuffer>;
  const view = ([start, end]: Float32Array): Float32Array<ArrayBuffer> => numbers.subarray(start, end);
  for (const { tracks, goals } of playbacks) {
    for (const track of tracks) [track.times, track.values] = [view(track.times), view(track.values)];
    for (const goal of goals) goal.points = view(goal.points);
  }
}

interface Listener {
  goesOn(done: number, total: number): boolean;
}

/** Runs work that reports progress. An exception must not unwind through the module, so it cancels the work instead. */
export function watched<T>(progress: Progress | undefined, work: (listener: Listener) => T): T {
  const thrown: unknown[] = [];
  function goesOn(done: number, total: number): boolean {
    try {
      if (thrown.length === 0) progress?.(done, total);
    } catch (error) {
      thrown.push(error);
    }
    return thrown.length === 0;
  }
  try {
    const result = work({ goesOn });
    if (thrown.length === 0) return result;
  } catch (error) {
    thrown.push(error);
  }
  throw thrown[0];
}
