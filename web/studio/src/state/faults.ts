// The report's faults, as the page names and places them.

import { batch, computed } from '@preact/signals';
import type { FaultKind } from 'ikbake';

import { pauseAt } from './clock.ts';
import { shown, type Shown } from './shown.ts';
import { followed } from './view.ts';

const NAMES: Record<FaultKind, [name: string, unit: string]> = {
  slide: ['A foot slides', ' cm/s'],
  sink: ['A sole sinks', ' cm'],
  floor: ['Through the floor', ' cm'],
  penetration: ['A hand in the body', ' cm'],
  lost_contact: ['Lost contact', ' cm'],
  flip: ['A bone flips', '°'],
  reach: ['Out of reach', ' cm'],
};

export interface PlacedFault {
  on: Shown;
  /** What is wrong, and by how much. */
  text: string;
  frame: number;
  seconds: number;
}

export const faults = computed(() =>
  shown.value.flatMap((on): PlacedFault[] => {
    const { playback } = on;
    if (!playback) return [];
    return playback.report.faults.map(({ kind, value, frame }) => {
      const [name, unit] = NAMES[kind];
      return { on, text: `${name}, ${value.toFixed(1)}${unit}`, frame, seconds: frame / playback.frame_rate };
    });
  }),
);

/** Stops on the fault's frame, with the camera on the figure that has it. */
export function goTo(fault: PlacedFault): void {
  batch(() => {
    followed.value = fault.on.key;
    pauseAt(fault.seconds);
  });
}
