import {
  Bone,
  Clapperboard,
  Download,
  FilePlus,
  FolderPlus,
  Keyboard,
  PersonStanding,
  type LucideIcon,
} from 'lucide-preact';
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';

import { pickedFiles } from '../dropped.ts';
import logo from '../logo.svg?inline';
import { addDropped } from '../state/add.ts';
import { downloadScript } from '../state/download.ts';
import { picked } from '../state/library.ts';
import { isBlank } from '../state/pose.ts';
import { dialog, mode, type Mode } from '../state/view.ts';
import { IconButton } from './controls.tsx';

const MODES: [Mode, string, LucideIcon][] = [
  ['animate', 'Animate', Clapperboard],
  ['bones', 'Bone map', Bone],
  ['pose', 'Pose', PersonStanding],
];

function Picker({ label, icon: Icon, folder }: { label: string; icon: LucideIcon; folder?: boolean }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const add = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    const files = pickedFiles(currentTarget.files ?? []);
    if (files.length > 0) addDropped(Promise.resolve(files));
    // So that picking the same file again is a change too.
    currentTarget.value = '';
  };
  return (
    <>
      <button type="button" class="button" onClick={() => input.current?.click()}>
        <Icon />
        {label}
      </button>
      <input ref={input} type="file" multiple hidden {...{ webkitdirectory: folder }} onChange={add} />
    </>
  );
}

export function Header(): JSX.Element {
  const isPosing = mode.value === 'pose';
  return (
    <header>
      <h1 class="row">
        <img src={logo} alt="" />
        <div>
          ikbake <span>studio</span>
        </div>
      </h1>
      <nav class="segments" aria-label="Mode">
        {MODES.map(([name, label, Icon]) => (
          <button key={name} type="button" aria-pressed={mode.value === name} onClick={() => (mode.value = name)}>
            <Icon />
            {label}
          </button>
        ))}
      </nav>
      <div class="row">
        <IconButton icon={Keyboard} label="Keyboard shortcuts" shortcut="?" onClick={() => (dialog.value = 'keys')} />
        <Picker label="Add files" icon={FilePlus} />
        <Picker label="Add folder" icon={FolderPlus} folder />
        <button
          type="button"
          class="button primary"
          disabled={isPosing ? isBlank.value : !picked.value}
          onClick={isPosing ? downloadScript : () => (dialog.value = 'download')}
        >
          <Download />
          {isPosing ? 'Download .pose' : 'Download'}
        </button>
      </div>
    </header>
  );
}
