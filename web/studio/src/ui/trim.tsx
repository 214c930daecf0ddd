import type { JSX } from 'preact';

import { edit, editsOf } from '../state/job.ts';
import type { Clip } from '../state/library.ts';

/** The first and last frames to keep, as two numbers and as a bar with two ends. */
export function Trim({ clip }: { clip: Clip }): JSX.Element {
  const end = Math.max((clip.frames ?? 1) - 1, 0);
  const [first, last] = editsOf(clip).trim ?? [0, end];
  const keep = (from: number, to: number): void =>
    edit(clip, { trim: from === 0 && to === end ? undefined : [from, to] });

  /** The handler of an end, which stays a whole frame from `least` to `most`. */
  const setter = (least: number, most: number, otherwise: number, set: (frame: number) => void) => {
    return ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
      const frame = input.value === '' ? otherwise : Math.min(Math.max(Math.round(input.valueAsNumber), least), most);
      input.value = String(frame);
      set(frame);
    };
  };
  const setFirst = setter(0, last - 1, 0, (frame) => keep(frame, last));
  const setLast = setter(first + 1, end, end, (frame) => keep(first, frame));
  const shared = { min: 0, max: end, disabled: end < 2 };
  return (
    <div role="group" aria-label="Trim">
      <div class="field">
        <span class="grow">Trim</span>
        <input type="number" aria-label="First frame" {...shared} value={first} onChange={setFirst} />
        <span class="soft">to</span>
        <input type="number" aria-label="Last frame" {...shared} value={last} onChange={setLast} />
      </div>
      <div
        class="span"
        style={{ '--from': `${(100 * first) / (end || 1)}%`, '--to': `${(100 * last) / (end || 1)}%` }}
        aria-hidden
      >
        <input type="range" tabIndex={-1} {...shared} value={first} onInput={setFirst} />
        <input type="range" tabIndex={-1} {...shared} value={last} onInput={setLast} />
      </div>
    </div>
  );
}
