import load, { type InitInput, tomlText } from '../wasm/ikbake.js';
import { call } from './error.js';
import type { Job, Profile } from './types.js';

export { IkbakeError, describe } from './error.js';
export { Poser } from './poser.js';
export type * from './types.js';
export { Workspace } from './workspace.js';

/**
 * Loads the WebAssembly module, before anything else is called. By default it is fetched from beside this package's
 * scripts. It may also be given as a URL, as bytes or compiled. Under Node.js it is loaded on import.
 */
export async function init(module?: InitInput | Promise<InitInput>): Promise<void> {
  await load(module === undefined ? undefined : { module_or_path: module });
}

/** The text of a job file. Saved beside the workspace's files, it gives the same result with `ikbake bake`. */
export function jobText(job: Job): string {
  return call(() => tomlText(JSON.stringify(job)));
}

/** The text of a profile. To use it, {@link Workspace.write} it as a `.toml` file and name that in a job's `profiles`. */
export function profileText(profile: Profile): string {
  return call(() => tomlText(JSON.stringify(profile)));
}
