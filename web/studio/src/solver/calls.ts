// What the page may ask of the worker. Each call is one or two of the package's.

import { init, jobText, Poser, profileText, Workspace } from 'ikbake';
import type {
  BakeReport,
  InputFile,
  Inspection,
  Job,
  Played,
  Point,
  Posed,
  Profile,
  Progress,
  Reach,
  Sorted,
} from 'ikbake';

/** A pose script and the job that it plays in. The page keeps both, so a restart loses nothing. */
export interface Script {
  job: Job;
  lines: string[];
}

export class Calls {
  private workspace!: Workspace;

  constructor(private readonly progress: Progress) {}

  async start(module: WebAssembly.Module, files: InputFile[]): Promise<void> {
    await init(module);
    this.workspace = new Workspace();
    for (const { path, data } of files) this.workspace.write(path, data);
  }

  add(files: InputFile[]): Sorted {
    return this.workspace.add(files);
  }

  remove(path: string): void {
    this.workspace.remove(path);
  }

  /** For each file, the last of the `profiles` that is for it. */
  profilesOf(files: string[], profiles: string[]): (string | undefined)[] {
    return files.map((file) => this.workspace.profilesFor(file, profiles).at(-1));
  }

  inspect(path: string, profile?: string): Inspection {
    return this.workspace.inspect(path, profile);
  }

  play(job: Job): Played {
    return this.workspace.playAll(job);
  }

  model(job: Job): Uint8Array<ArrayBuffer> {
    return this.workspace.model(job);
  }

  bake(job: Job): BakeReport {
    return this.workspace.bake(job, this.progress);
  }

  write(path: string, text: string): void {
    this.workspace.write(path, text);
  }

  jobText(job: Job): string {
    return jobText(job);
  }

  profileText(profile: Profile): string {
    return profileText(profile);
  }

  /** Plays a script, with one more `line` if there is one. The `job` that is returned gives its model. */
  pose(script: Script, line?: string): Posed & Script {
    const poser = this.poser(script);
    const posed = line === undefined ? poser.peek() : poser.run(line);
    return { ...posed, job: poser.job, lines: poser.lines };
  }

  reach(script: Script, node: number, point: Point): Reach {
    return this.poser(script).reach(node, point);
  }

  steer(script: Script, point: Point): string {
    return this.poser(script).steer(point);
  }

  private poser({ job, lines }: Script): Poser {
    // A name that no dropped file is likely to have.
    return Object.assign(new Poser(this.workspace, job, '.studio/poses.pose'), { lines });
  }
}
