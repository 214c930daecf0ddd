import { Pause, Play, SkipBack, SkipForward, StepBack, StepForward } from 'lucide-preact';
import type { JSX } from 'preact';

import {
  duration,
  frame,
  frameRate,
  lastFrame,
  pauseAt,
  playing,
  speed,
  step,
  time,
  togglePlaying,
} from '../state/clock.ts';
import { IconButton } from './controls.tsx';
import { Timeline } from './timeline.tsx';

const SPEEDS = [0.1, 0.25, 0.5, 1, 2];

function Readout(): JSX.Element {
  return (
    <span class="readout grow">
      {frame.value}
      <span class="soft">{` / ${lastFrame.value}  ·  ${time.value.toFixed(2)} s  ·  ${Number(frameRate.value.toFixed(2))} fps`}</span>
    </span>
  );
}

export function Transport(): JSX.Element {
  const disabled = duration.value === 0;
  const isPlaying = playing.value && !disabled;
  return (
    <section class="transport" aria-label="Playback">
      <Timeline />
      <div class="row">
        <IconButton
          icon={SkipBack}
          label="Go to the start"
          shortcut="Home"
          disabled={disabled}
          onClick={() => pauseAt(0)}
        />
        <IconButton icon={StepBack} label="Previous frame" shortcut="," disabled={disabled} onClick={() => step(-1)} />
        <IconButton
          icon={isPlaying ? Pause : Play}
          label={isPlaying ? 'Pause' : 'Play'}
          shortcut="Space"
          primary
          disabled={disabled}
          onClick={togglePlaying}
        />
        <IconButton icon={StepForward} label="Next frame" shortcut="." disabled={disabled} onClick={() => step(1)} />
        <IconButton
          icon={SkipForward}
          label="Go to the end"
          shortcut="End"
          disabled={disabled}
          onClick={() => pauseAt(duration.value)}
        />
        <Readout />
        <label class="soft" for="speed">
          Speed&nbsp;
        </label>
        <select id="speed" value={speed.value} onChange={(event) => (speed.value = Number(event.currentTarget.value))}>
          {SPEEDS.map((factor) => (
            <option key={factor} value={factor}>{`${factor}×`}</option>
          ))}
        </select>
      </div>
    </section>
  );
}
