// Loads all that the page will ever need, cuts it off from the network, and shows it.

import { render } from 'preact';

import { goOffline } from './offline.ts';
import { fetchDecoder } from './scene/model.ts';
import { listenToKeys } from './shortcuts.ts';
import { solver } from './solver/index.ts';
import { Stage } from './stage/stage.ts';
import { addFiles } from './state/add.ts';
import { keepInspected } from './state/bones.ts';
import { keepLeading } from './state/lead.ts';
import { keepSolved } from './state/lineup.ts';
import { keepPosed } from './state/pose.ts';
import { fetchSamples } from './state/samples.ts';
import { messageOf } from './text.ts';
import { App } from './ui/app.tsx';

async function start(): Promise<void> {
  const stage = new Stage();
  const [samples] = await Promise.all([fetchSamples(), fetchDecoder(), solver.module]);
  for (const { path, data } of samples.posed) solver.files.set(path, data);
  goOffline();
  await addFiles(samples.listed);

  keepInspected();
  keepSolved();
  keepPosed();
  keepLeading();
  listenToKeys(stage);
  render(<App stage={stage} />, document.getElementById('app') as HTMLElement);
}

const splash = document.getElementById('splash') as HTMLElement;
start().then(
  () => splash.remove(),
  (error: unknown) => {
    const text = `The studio could not start: ${messageOf(error)}.`;
    splash
      .querySelector('progress')
      ?.replaceWith(Object.assign(document.createElement('p'), { className: 'problem', textContent: text }));
  },
);
