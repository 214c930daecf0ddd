// Where the samples, the corpus and the command line are.

import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';

export const REPOSITORY = path.resolve(import.meta.dirname, '../../../..');
const PROGRAM = path.resolve(REPOSITORY, process.env.IKBAKE_BIN ?? 'target/debug/ikbake');
const DATA = process.env.IKBAKE_TEST_DATA;

export const hasCorpus = Boolean(DATA);

export function sample(name: string): string {
  return path.join(REPOSITORY, 'samples', name);
}

export function corpus(name: string): string {
  return path.resolve(REPOSITORY, DATA ?? '', 'corpus', name);
}

/** Runs the command line in a folder. */
export function ikbake(cwd: string, ...args: string[]): { status: number | null; stderr: string; stdout: string } {
  const result = spawnSync(PROGRAM, args, { cwd, encoding: 'utf8' });
  if (result.error) throw result.error;
  return result;
}

/** Bakes with the command line, and returns the file that it wrote at `output`. */
export function baked(cwd: string, args: string[], output: string): Buffer {
  const { status, stderr } = ikbake(cwd, 'bake', ...args);
  if (status !== 0) throw new Error(stderr);
  return readFileSync(path.join(cwd, output));
}
