// Adds files to the library and takes them out, and chooses what to show of them.

import { batch } from '@preact/signals';
import type { InputFile, Sorted } from 'ikbake';

import type { DroppedFile } from '../dropped.ts';
import { solver } from '../solver/index.ts';
import type { Watch } from '../solver/solver.ts';
import { messageOf } from '../text.ts';
import { mapBonesOf } from './bones.ts';
import { choose, clipMeant } from './choose.ts';
import { characters, chosen, clips, mmdModel, picked, revision, sources, ticked, type Source } from './library.ts';
import { notices, noticesOf, notify } from './notices.ts';
import { posedKey } from './pose.ts';
import { addedProfiles, matchProfiles } from './profiles.ts';
import { startTask } from './tasks.ts';
import { mode } from './view.ts';

export function addDropped(listing: Promise<DroppedFile[]>): void {
  startTask('Reading files', async (watch) => {
    notices.value = [];
    const files = await read((await listing).filter(isVisible), watch);
    const sorted = await addFiles(files, watch);
    const { sources, characters, profiles, errors } = sorted;
    const first = characters.find(({ path }) => chosen.value.has(path)) ?? characters[0];
    if (first && mode.value === 'pose') posedKey.value = first.path;
    if (first && mode.value === 'bones') mapBonesOf(first.path);
    if (sources.length + characters.length + profiles.length + errors.length === 0) {
      notify({
        level: 'warning',
        text: 'No clip, character or profile was found. Any textures and buffers are kept for the models that use them.',
      });
    }
  });
}

/** As on the command line, a folder's hidden files are passed over, such as the `._walk.fbx` that macOS leaves. */
function isVisible({ path }: DroppedFile): boolean {
  return !path.includes('/.');
}

async function read(dropped: DroppedFile[], { signal, progress }: Required<Watch>): Promise<InputFile[]> {
  const files: InputFile[] = [];
  for (const [index, { path, file }] of dropped.entries()) {
    signal.throwIfAborted();
    progress(index, dropped.length + 1);
    try {
      files.push({ path, data: new Uint8Array(await file.arrayBuffer()) });
    } catch (error) {
      notify({ level: 'error', text: `${path}: ${messageOf(error)}` });
    }
  }
  return files;
}

export async function addFiles(files: InputFile[], watch: Watch = {}): Promise<Sorted> {
  const sorted = await solver.call('add', [files], watch).catch((error: unknown) => {
    solver.reset();
    throw error;
  });
  for (const { path, data } of files) solver.files.set(path, data);

  // A file that has been replaced is no longer what it was, even if the new one cannot be read.
  const paths = new Set(files.map(({ path }) => path));
  const stays = ({ path }: { path: string }): boolean =>
    !paths.has(path) && !paths.has(path.replace(/(\.zip)\/.*/i, '$1'));
  const added = sorted.sources.map(({ path, format, clips }): Source => {
    return { path, format, clips: clips.map((clip, entry) => ({ ...clip, source: path, entry })) };
  });
  const inputs = [...added, ...sorted.characters, ...sources.value, ...characters.value].map(({ path }) => path);
  addedProfiles.value = [...addedProfiles.value.filter(stays), ...sorted.profiles];
  const applyProfiles = await matchProfiles(inputs, sorted.profiles);
  const clip = await clipMeant(added, sorted.characters);

  batch(() => {
    applyProfiles();
    sources.value = [...added, ...sources.value.filter(stays)];
    characters.value = [...sorted.characters, ...characters.value.filter(stays)];
    revision.value++;
    choose(clip, sorted.characters);
    dropStaleChoices();
    notify(...noticesOf(sorted));
  });
  return sorted;
}

/** Takes a file off the lists. */
export function removeFile(path: string, role: 'source' | 'character'): void {
  batch(() => {
    if (role === 'source') sources.value = sources.value.filter((source) => source.path !== path);
    else characters.value = characters.value.filter((character) => character.path !== path);
    dropStaleChoices();
  });
  const isUsed = [...sources.value, ...characters.value].some((file) => file.path === path);
  if (!isUsed && solver.files.delete(path)) startTask('Removing a file', () => solver.call('remove', [path]));
}

function dropStaleChoices(): void {
  const listed = new Set(clips.value);
  if (!picked.value || !listed.has(picked.value)) picked.value = clips.value[0] ?? null;
  ticked.value = new Set([...ticked.value].filter((clip) => listed.has(clip)));
  if (!characters.value.some(({ path }) => path === mmdModel.value)) mmdModel.value = undefined;
}
