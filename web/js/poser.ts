import type { Reply } from '../wasm/ikbake.js';
import { call } from './error.js';
import { ask, fillKeys } from './reply.js';
import type { Job, Point, Posed, Reach } from './types.js';
import type { Workspace } from './workspace.js';

/** A pose script that is typed line by line, and plays as it grows. */
export class Poser {
  /** The script so far. To undo, take lines off and call {@link Poser.peek}. */
  lines: string[] = [];
  /** The job that bakes the script. The workspace has the script at its one source's path. */
  readonly job: Job;
  readonly #workspace: Workspace;
  readonly #path: string;

  /** The `job` gives the character (`onto`), its profile and follow chains. With none, the built-in figure is posed. */
  constructor(workspace: Workspace, job: Job = {}, path = 'poses.pose') {
    this.job = { ...job, sources: [path] };
    this.#workspace = workspace;
    this.#path = path;
    this.#save();
  }

  /** The text of the `.pose` file. */
  get script(): string {
    return text(this.lines);
  }

  /** Adds a line of commands. An empty one repeats the last. A line that cannot be read throws, and is not kept. */
  run(line: string): Posed {
    const typed = line.trim() || 'repeat';
    const posed = this.peek(typed);
    this.lines.push(typed);
    this.#save();
    return posed;
  }

  /** What {@link Poser.run} would give, without keeping the line. With none, it is the script as it stands. */
  peek(line = ''): Posed {
    this.#save([...this.lines, line]);
    try {
      const pose = (): Reply => this.#workspace.inner.pose(JSON.stringify(this.job));
      return ask<Posed>(pose, (posed, reply) => fillKeys([posed.playback], reply));
    } finally {
      this.#save();
    }
  }

  /** Solves with CCD for the line that brings one of the `handles` to a point in the file's world, within limits. */
  reach(node: number, point: Point): Reach {
    this.#save();
    return ask(() => this.#workspace.inner.reach(JSON.stringify(this.job), node, ...point));
  }

  /** The line that takes the figure one step toward a point, such as `cc, cc, f`. It is empty once the figure is there. */
  steer(point: Point): string {
    this.#save();
    return call(() => this.#workspace.inner.steer(JSON.stringify(this.job), ...point));
  }

  #save(lines = this.lines): void {
    this.#workspace.write(this.#path, text(lines));
  }
}

function text(lines: string[]): string {
  return `${lines.join('\n')}\n`;
}
