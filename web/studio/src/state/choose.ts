// Chooses what to show of the files that were just added.

import { solver } from '../solver/index.ts';
import { chosen, chosenPaths, isMmd, mmdModel, picked, type Character, type Clip, type Source } from './library.ts';
import { isSample } from './samples.ts';

/** How many of a drop's characters are shown unasked. */
const MOST_CHOSEN = 5;
/** Exporters give a character that stands still a take of up to this many frames. */
const STILL_FRAMES = 3;

function moves(clip: Clip): boolean {
  return clip.kind === 'motion' && (clip.frames ?? 0) > STILL_FRAMES;
}

/** The new clip that the user most likely wants to see. With none, the one that plays goes on, on the new characters. */
export async function clipMeant(added: Source[], cast: Character[]): Promise<Clip | undefined> {
  const plain = added.filter((source) => !cast.some(({ path }) => path === source.path)).flatMap(({ clips }) => clips);
  if (plain.length > 0) return plain.find(moves) ?? plain[0];

  // One clip with its skin, as Mixamo gives it, is a clip if there is a character of the user's for it.
  const owned = added.map(({ clips }) => clips.filter(moves));
  const isOnSamples = !picked.value || isSample(picked.value.source);
  const hasCharacter = cast.length > 1 || chosenPaths.value.some((path) => !isSample(path));
  const single = owned.find((clips) => clips.length === 1);
  if (single && hasCharacter && isOnSamples) return single[0];

  // The samples' walk does not suit an animal.
  const [first] = owned.flat();
  if (!first || !isOnSamples) return undefined;
  const inspection = await solver.call('inspect', [first.source]).catch(() => null);
  return inspection?.rigs[0]?.humanoid ? undefined : first;
}

/** Plays a `clip`, if there is one, and puts the new characters in place of the samples. */
export function choose(clip: Clip | undefined, cast: Character[]): void {
  if (clip) picked.value = clip;
  mmdModel.value = cast.find(({ model }) => model)?.path ?? mmdModel.value;
  // That one is on the stage already, as the source.
  const own = picked.value && isMmd(picked.value) ? mmdModel.value : clip?.source;
  const kept = [...chosen.value].filter((path) => cast.length === 0 || !isSample(path));
  chosen.value = new Set(
    [...kept, ...cast.slice(0, MOST_CHOSEN).map(({ path }) => path)].filter((path) => path !== own),
  );
}
