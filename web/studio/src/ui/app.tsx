import type { JSX } from 'preact';

import type { Stage } from '../stage/stage.ts';
import { tasks } from '../state/tasks.ts';
import { dialog, mode } from '../state/view.ts';
import { BoneMap } from './bone-map.tsx';
import { CharacterList, FileChoice } from './character-list.tsx';
import { ClipList } from './clip-list.tsx';
import { DownloadDialog } from './download-dialog.tsx';
import { DropCover } from './drop-cover.tsx';
import { Header } from './header.tsx';
import { KeysDialog } from './keys-dialog.tsx';
import { PoseConsole } from './pose-console.tsx';
import { PoseFigures } from './pose-figures.tsx';
import { Report } from './report.tsx';
import { Settings } from './settings.tsx';
import { StageView } from './stage-view.tsx';
import { Transport } from './transport.tsx';

function Main({ stage }: { stage: Stage }): JSX.Element {
  return (
    <main aria-busy={tasks.value.length > 0}>
      <StageView stage={stage} />
      <Transport />
    </main>
  );
}

export function App({ stage }: { stage: Stage }): JSX.Element {
  const now = mode.value;
  return (
    <div class="app">
      <Header />
      <aside class="panel left" aria-label="Library">
        {now === 'pose' ? <PoseFigures /> : <ClipList />}
        {now === 'animate' && <CharacterList />}
        {now === 'bones' && <FileChoice />}
      </aside>
      <Main stage={stage} />
      <aside class="panel right" aria-label="Settings">
        {now === 'animate' && <Settings />}
        {now === 'animate' && <Report />}
        {now === 'bones' && <BoneMap />}
        {now === 'pose' && <PoseConsole />}
      </aside>
      {dialog.value === 'download' && <DownloadDialog />}
      {dialog.value === 'keys' && <KeysDialog />}
      <DropCover />
    </div>
  );
}
