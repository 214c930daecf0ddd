// Prints how long the studio takes to answer, with rendering switched off. It needs the corpus, and judges no figure.

import type { Page } from '@playwright/test';

import { baked, corpus } from '../tests/support/files.ts';
import { expect, test } from '../tests/support/fixtures.ts';
import type { Studio } from '../tests/support/studio.ts';

const DROPS = 5;
const CHANGES = 10;

/** Milliseconds from the event that `act` causes until the page has the result on its stage. */
async function timed(page: Page, type: 'drop' | 'change', act: () => Promise<unknown>): Promise<number> {
  const watch = await page.evaluateHandle((type) => {
    window.requestAnimationFrame = () => 0;
    const main = document.querySelector('main') as Element;
    const elapsed = new Promise<number>((resolve) => {
      const onEvent = (): void => {
        const start = performance.now();
        new MutationObserver(() => main.ariaBusy === 'false' && resolve(performance.now() - start)).observe(main, {
          attributes: true,
        });
      };
      addEventListener(type, onEvent, { capture: true, once: true });
    });
    return { elapsed };
  }, type);
  await act();
  const milliseconds = await watch.evaluate(({ elapsed }) => elapsed);
  await expect(page.getByRole('region', { name: 'Report' }).getByRole('listitem')).toContainText([
    /mixamo_character.*fault/,
  ]);
  return milliseconds;
}

function print(what: string, times: number[]): void {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  console.log(
    `${what}: median ${sorted[sorted.length >> 1]} ms, from ${sorted[0]} to ${sorted.at(-1)}, in ${times.length} runs`,
  );
}

function drop(studio: Studio, clip: string): Promise<number> {
  return timed(studio.page, 'drop', () => studio.startDrop(clip, corpus('fbx/mixamo_character.fbx')));
}

test('a Mixamo clip and character, dropped on a fresh page', async ({ studio, page, host }) => {
  const times = [];
  for (let run = 0; run < DROPS; run++) {
    await page.reload();
    await studio.settled();
    times.push(await drop(studio, corpus('fbx/mixamo_walk.fbx')));
  }
  print('drop to playing', times);
  host.requests.length = 0;
});

test('changed options on a 10 s clip, with the source beside the character', async ({ studio, page, folder }) => {
  baked(folder, [corpus('fbx/mixamo_walk.fbx'), '--repeat', '5', '-o', 'long.glb'], 'long.glb');
  baked(folder, ['long.glb', '--trim', '0..300', '--no-mesh', '-o', 'ten.fbx'], 'ten.fbx');
  await drop(studio, `${folder}/ten.fbx`);
  await expect(studio.timeline).toHaveAttribute('max', '300');

  const choose = (label: string, other: number) => (run: number) =>
    page.getByLabel(label).selectOption({ index: run % 2 ? 0 : other });
  const flip = (label: string) => () => page.getByLabel(label).click();
  const trim = async (run: number): Promise<void> => {
    await page.getByLabel('First frame').press(run % 2 ? 'ArrowDown' : 'ArrowUp');
  };
  const changes = {
    mirror: flip('Mirror'),
    travel: choose('Travel', 2),
    hands: choose('Hands', 2),
    trim,
    loop: flip('Make a seamless loop'),
  };
  for (const [name, change] of Object.entries(changes)) {
    const times = [];
    for (let run = 0; run < CHANGES; run++) times.push(await timed(page, 'change', () => change(run)));
    print(name, times);
  }
});
