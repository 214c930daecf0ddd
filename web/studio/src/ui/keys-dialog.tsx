import type { JSX } from 'preact';

import { dialog } from '../state/view.ts';
import { Dialog, Keys } from './controls.tsx';

const GROUPS = {
  Playback: [
    ['Space', 'Play or pause'],
    ['←  →  ,  .', 'Step a frame; ten with Shift and an arrow'],
    ['Home  End', 'Go to the start or the end'],
  ],
  View: [
    ['W  A  S  D', 'Orbit, as dragging does. The right button pans'],
    ['Q  E', 'Zoom, as the wheel does'],
    ['F', 'Reset the camera'],
    ['K  G  C', 'Show the skeleton, goals or contacts'],
  ],
  Clips: [
    ['/', 'Search'],
    ['↑  ↓', 'Pick a clip in the list'],
    ['Space', 'Tick it for download, in the list'],
  ],
  'Pose mode': [
    ['↑  ↓  ←  →', 'Move and turn; step sideways with Shift'],
    ['Enter', 'Run the command, or repeat the last line'],
    ['Ctrl+Z', 'Undo a line'],
  ],
} as const;

export function KeysDialog(): JSX.Element {
  return (
    <Dialog title="Keyboard shortcuts" onClose={() => (dialog.value = null)}>
      {Object.entries(GROUPS).map(([title, keys]) => (
        <div key={title} class="body">
          <h3>{title}</h3>
          <Keys keys={keys} />
        </div>
      ))}
    </Dialog>
  );
}
