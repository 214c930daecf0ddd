// Each file's profile: one that was added, or the one that holds the user's corrections.

import { signal } from '@preact/signals';
import type { Profile, Sorted } from 'ikbake';

import { solver } from '../solver/index.ts';
import { stem } from '../text.ts';
import { notify } from './notices.ts';

export type ProfileFile = Sorted['profiles'][number];

export const addedProfiles = signal<ProfileFile[]>([]);
/** By the path of the source or character that each is for. */
export const profiles = signal<ReadonlyMap<string, ProfileFile>>(new Map());

/** Whether the studio wrote it, so that a job file needs it downloaded. */
export function isCorrection(profile: ProfileFile): boolean {
  return !addedProfiles.value.includes(profile);
}

export function profilesOf(paths: (string | undefined)[]): ProfileFile[] {
  return [...new Set(paths.flatMap((path) => profiles.value.get(path ?? '') ?? []))];
}

/** Finds the added profiles of some `files`, and returns what puts them to use. Only a `fresh` one replaces corrections. */
export async function matchProfiles(files: string[], fresh: ProfileFile[]): Promise<() => void> {
  const added = addedProfiles.value;
  const found = await solver.call('profilesOf', [files, added.map(({ path }) => path)]);
  return () => {
    const matched = new Map(profiles.value);
    for (const [index, file] of files.entries()) {
      const profile = added.find(({ path }) => path === found[index]);
      if (profile && (fresh.includes(profile) || !matched.has(file))) matched.set(file, profile);
    }
    profiles.value = matched;
    for (const { path } of fresh.filter(({ path }) => !found.includes(path))) {
      notify({
        level: 'warning',
        text: `${path}: its \`file\` names none of the files that have been added, so it is not used yet`,
      });
    }
  };
}

function freePath(file: string): string {
  for (let number = 1; ; number++) {
    const path = `${stem(file)}${number > 1 ? `_${number}` : ''}.profile.toml`;
    if (!solver.files.has(path)) return path;
  }
}

type Bones = NonNullable<Profile['bones']>;

let writing: Promise<unknown> = Promise.resolve();

/** Changes the `[bones]` table of a file's profile, and keeps the rest. Each change starts from the result of the last. */
export function changeBones(file: string, change: (bones: Bones) => Bones): Promise<void> {
  const written = writing.then(() => writeBones(file, change(profiles.value.get(file)?.contents.bones ?? {})));
  writing = written.catch(() => null);
  return written;
}

async function writeBones(file: string, bones: Bones): Promise<void> {
  const before = profiles.value.get(file);
  const path = before && isCorrection(before) ? before.path : freePath(file);
  const contents = { ...before?.contents, file, bones };
  const text = await solver.call('profileText', [contents]);
  solver.files.set(path, new TextEncoder().encode(text));
  await solver.call('write', [path, text]);
  profiles.value = new Map(profiles.value).set(file, { path, contents });
}
