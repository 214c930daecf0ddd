import * as wasm from '../wasm/ikbake.js';
import { IkbakeError, call } from './error.js';
import { ask, fillKeys, watched } from './reply.js';
import type { BakeReport, InputFile, Inspection, Job, Playback, Played, Progress, Sorted } from './types.js';

/**
 * Files in memory, and the jobs that run on them. Sources and characters stay open from one call to the next.
 *
 * Every call blocks until it is done, so a page should keep this in a worker. Results are plain data, which can be posted.
 */
export class Workspace {
  /** @internal */
  readonly inner = new wasm.Workspace();

  /** Adds a file, or replaces the one at that path. */
  write(path: string, data: Uint8Array | ArrayBuffer | string): this {
    const bytes = typeof data === 'string' ? new TextEncoder().encode(data) : data;
    this.inner.write(path, bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes);
    return this;
  }

  /** Adds files, and says which are sources, characters and profiles. Zips are looked into. A bad file is noted. */
  add(files: InputFile[]): Sorted {
    for (const { path, data } of files) this.write(path, data);
    return ask(() => this.inner.sort(files.map((file) => file.path)));
  }

  /** Removes a file, a zip or a folder. */
  remove(path: string): void {
    this.inner.remove(path);
  }

  /** A file's rigs, bone map and clips, with the corrections of the `profile` at that path. */
  inspect(path: string, profile?: string): Inspection {
    return ask(() => this.inner.inspect(path, profile));
  }

  /** Those of the `profiles` that say that they are for the file at `path`. A job may name no others than its files'. */
  profilesFor(path: string, profiles: string[]): string[] {
    return profiles.filter((profile) => call(() => this.inner.isFor(profile, path)));
  }

  /** Solves each of a job's clips on each of its characters. What fails is noted, and only a wrong call throws. */
  playAll(job: Job, progress?: Progress): Played {
    const complete = (played: Played, reply: wasm.Reply): void => fillKeys(played.clips, reply);
    return watched(progress, (listener) => ask(() => this.inner.play(JSON.stringify(job), listener), complete));
  }

  /** A job's first clip on its first character. It throws if anything fails. */
  play(job: Job): Playback {
    const { clips, errors } = this.playAll(job);
    if (errors[0]) throw new IkbakeError(errors[0]);
    return clips[0] as Playback;
  }

  /**
   * The GLB that a job's first clip plays on, with its textures and that clip: the character, converted if it is not
   * glTF and with a root if the job needs one, or else the source's own model or a mannequin.
   */
  model(job: Job): Uint8Array<ArrayBuffer> {
    return call(() => this.inner.model(JSON.stringify(job))) as Uint8Array<ArrayBuffer>;
  }

  /** Makes the files that `ikbake bake` would write. What fails is noted, and only a wrong call throws. */
  bake(job: Job, progress?: Progress): BakeReport {
    const complete = ({ outputs }: BakeReport, reply: wasm.Reply): void => {
      for (const output of outputs) output.data = reply.file() as Uint8Array<ArrayBuffer>;
    };
    return watched(progress, (listener) => ask(() => this.inner.bake(JSON.stringify(job), listener), complete));
  }

  /** Releases its memory now, and not when it is collected. */
  free(): void {
    this.inner.free();
  }
}
