import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  ChevronsDown,
  ChevronsUp,
  RotateCcw,
  RotateCw,
  type LucideIcon,
} from 'lucide-preact';
import type { JSX } from 'preact';

import { leadsByPointer, move } from '../state/lead.ts';
import { posables, posed, posedKey } from '../state/pose.ts';
import { IconButton, Section, Switch } from './controls.tsx';

const PAD: [command: string, label: string, key: string, icon: LucideIcon][] = [
  ['cc', 'Turn left', '←', RotateCcw],
  ['f', 'Forward', '↑', ArrowUp],
  ['c', 'Turn right', '→', RotateCw],
  ['u', 'Lift', 'Page Up', ChevronsUp],
  ['l', 'Step left', 'Shift ←', ArrowLeft],
  ['b', 'Back', '↓', ArrowDown],
  ['r', 'Step right', 'Shift →', ArrowRight],
  ['d', 'Lower', 'Page Down', ChevronsDown],
];

/** What to pose, and the ways to move it as a whole. */
export function PoseFigures(): JSX.Element {
  return (
    <>
      <Section title="Figures" fill>
        <ul class="scroll">
          {posables.value.map(({ key, label }) => (
            <li key={key}>
              <button
                type="button"
                class="item"
                aria-current={key === posed.value.key}
                onClick={() => (posedKey.value = key)}
              >
                <span class="name">{label}</span>
              </button>
            </li>
          ))}
        </ul>
      </Section>
      <Section title="Move">
        <div class="body">
          <div class="pad">
            {PAD.map(([command, label, key, icon]) => (
              <IconButton key={command} icon={icon} label={label} shortcut={key} onClick={() => move(command)} />
            ))}
          </div>
          <Switch
            label="Lead with the pointer"
            value={leadsByPointer.value}
            onChange={(value) => (leadsByPointer.value = value)}
          />
          <p class="hint">
            Arrow keys move and turn the figure.{' '}
            {leadsByPointer.value ? 'Press on the floor, and it goes there.' : 'Drag a dot, and its limb follows.'}
          </p>
        </div>
      </Section>
    </>
  );
}
