import type { JSX } from 'preact';

import { duration, frame, frameRate, lastFrame, pauseAt, time } from '../state/clock.ts';
import { faults, goTo } from '../state/faults.ts';
import { leading } from '../state/shown.ts';

const MOST_TICKS = 12;

function at(share: number): { left: string } {
  return { left: `${100 * (share || 0)}%` };
}

/** Round frame numbers, short of the end, where a label would not fit. */
function ticks(last: number): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(last / MOST_TICKS, 1)));
  const gap = power * ([1, 2, 5].find((factor) => last / (power * factor) <= MOST_TICKS) ?? 10);
  return Array.from({ length: Math.ceil((0.96 * last) / gap) }, (_, index) => index * gap);
}

/** A lane for each foot, filled while it is planted. */
function Contacts(): JSX.Element {
  const contacts = leading.value?.playback?.contacts ?? [];
  const lanes = [...new Set(contacts.map(({ node }) => node))];
  const bars = contacts.map(
    ({ node, start, end }) => `M${start - 0.5} ${lanes.indexOf(node) + 0.2}h${end - start}v.6H${start - 0.5}z`,
  );
  return (
    <svg
      class="contacts"
      viewBox={`0 0 ${lastFrame.value || 1} ${Math.max(lanes.length, 2)}`}
      preserveAspectRatio="none"
      aria-hidden
    >
      <path d={bars.join('')} />
    </svg>
  );
}

/** The only part that changes on every frame. */
function Playhead(): JSX.Element {
  return (
    <>
      <div class="playhead" style={at(time.value / duration.value)} />
      <input
        type="range"
        aria-label="Frame"
        max={lastFrame.value}
        value={frame.value}
        disabled={lastFrame.value === 0}
        onPointerDown={() => pauseAt(time.value)}
        onInput={(event) => pauseAt(event.currentTarget.valueAsNumber / frameRate.value)}
      />
    </>
  );
}

export function Timeline(): JSX.Element {
  return (
    <div class="timeline">
      <div class="ruler" aria-hidden>
        {ticks(lastFrame.value).map((tick) => (
          <span key={tick} style={at(tick / lastFrame.value)}>
            {tick}
          </span>
        ))}
        <Contacts />
      </div>
      <Playhead />
      {faults.value.map((fault) => {
        const label = `${fault.on.label}: ${fault.text}, at frame ${fault.frame}`;
        return (
          <button
            key={label}
            type="button"
            class="mark"
            style={at(fault.seconds / duration.value)}
            aria-label={label}
            title={label}
            onClick={() => goTo(fault)}
          />
        );
      })}
    </div>
  );
}
