import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { baked, ikbake, sample } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { expectValid } from './support/gltf.ts';

interface Gltf {
  nodes: { name: string }[];
  animations: { name: string }[];
  materials: { pbrMetallicRoughness: object }[];
  [key: string]: unknown;
}

/** A sample character with the walk, as a `.gltf` that has been changed. */
function changed(folder: string, name: string, change: (gltf: Gltf) => void): string {
  const text = baked(
    folder,
    [sample('moves.motn'), '--clip', 'walk', '--onto', sample('characters/lanky.glb'), '-o', 'plain.gltf'],
    'plain.gltf',
  );
  const gltf = JSON.parse(text.toString()) as Gltf;
  change(gltf);
  writeFileSync(path.join(folder, name), JSON.stringify(gltf));
  return path.join(folder, name);
}

test('a bad file gets the command line’s message, and the rest of the drop is taken', async ({
  studio,
  page,
  folder,
}) => {
  const broken = path.join(folder, 'broken.glb');
  writeFileSync(broken, readFileSync(sample('characters/lanky.glb')).subarray(0, 5000));
  await studio.drop(broken, studio.copy(sample('characters/stocky.glb'), 'hero.glb'));
  const message = ikbake(folder, 'inspect', 'broken.glb').stderr.trim().replace('error: ', '');
  await expect(page.getByRole('alert').getByRole('listitem')).toHaveText([message]);
  await expect(studio.region('Report').getByRole('listitem')).toHaveText([/hero.*No faults/]);
  await expectValid((await studio.download()).data);
});

test('the buttons add files and folders, and what is removed leaves an empty stage', async ({ studio, page }) => {
  for (const [button, files] of [
    ['Add files', sample('fbx/robot.fbx')],
    ['Add folder', sample('characters')],
  ] as const) {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), studio.button(button).click()]);
    await chooser.setFiles(files);
    await expect(
      studio
        .region('Characters')
        .getByTitle(button === 'Add files' ? 'robot.fbx' : 'characters/lanky.glb', { exact: true }),
    ).toBeVisible();
  }
  await studio.click('Remove the clips of moves.motn');
  await studio.click('Remove the clips of robot.fbx');
  await expect(page.getByText('Drop a clip and a character')).toBeVisible();
  await expect(studio.button('Download')).toBeDisabled();
  expect(await studio.figureCount()).toBe(0);
});

test('a folder’s hidden and unrelated files are passed over', async ({ studio, page, folder }) => {
  const takes = path.join(folder, 'takes');
  baked(folder, [sample('moves.motn'), '--clip', 'kick', '-o', 'takes/deep/high_kick.bvh'], 'takes/deep/high_kick.bvh');
  for (const name of ['._high_kick.bvh', 'notes.txt']) writeFileSync(path.join(takes, name), 'not motion');
  await studio.drop(takes);
  await expect(studio.region('Stage').getByRole('heading')).toHaveText('high_kick');
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('names stay text', async ({ studio, page, folder }) => {
  const name = '<img src=x onerror=alert(1)><b>Ж歩';
  const file = changed(folder, `${name}.gltf`, (gltf) => {
    for (const named of [...gltf.animations, ...gltf.nodes]) named.name = name + named.name;
  });
  await studio.drop(file);
  await studio.clips.filter({ hasText: name }).click();
  await expect(studio.region('Stage').getByRole('heading')).toHaveText(`${name}walk`);
  await expect(studio.region('Report')).toContainText(name);
  for (const mode of ['Bone map', 'Pose', 'Animate', 'Download']) {
    await studio.click(mode);
    await expect(page.getByText(name).filter({ visible: true }).first()).toBeVisible();
    await expect(page.locator('b, img[src=x]')).toHaveCount(0);
  }
});

test('a texture at an address is not fetched, and the policy refuses even the page’s own host', async ({
  studio,
  page,
  folder,
  host,
}) => {
  const file = changed(folder, 'linked.gltf', (gltf) => {
    Object.assign(gltf, { images: [{ uri: `${host.url}skin.png` }], textures: [{ source: 0 }] });
    for (const material of gltf.materials) material.pbrMetallicRoughness = { baseColorTexture: { index: 0 } };
  });
  await studio.drop(file);
  await expect(studio.region('Report').getByRole('listitem')).toContainText([/linked.*No faults/]);
  expect(await studio.figureCount()).toBe(2);

  const fetches = (url: string) =>
    fetch(url).then(
      () => true,
      () => false,
    );
  expect(await page.evaluate(fetches, host.url)).toBe(false);
});

test('work is cancelled, and the new worker has every file with no request', async ({ studio, page }) => {
  // The module is held where it reports progress, so the bake cannot end first on a fast machine.
  await studio.drop(studio.copy(sample('characters/stocky.glb'), 'hero.glb'));
  await studio.click('Tick all listed clips');
  const [worker] = page.workers();
  await worker!.evaluate(() => {
    const post = self.postMessage.bind(self);
    self.postMessage = (reply: { kind: string; done: number }) => {
      post(reply);
      while (reply.kind === 'progress' && reply.done > 0);
    };
  });
  await studio.button('Download').click();
  await studio.button('Bake and download').click();
  await expect(page.getByRole('progressbar', { name: 'Baking' })).toHaveAttribute('value', /^0\.\d/);
  await studio.button('Cancel').click();
  await expect(page.getByRole('dialog')).toContainText('Cancelled');

  await expectValid(readFileSync(await studio.save('Bake and download')));
  await expect(page.getByRole('dialog')).toContainText('Saved hero.glb: 9 animations');
  await expect.poll(() => page.workers()).not.toContain(worker);
});

test('a solve that is cancelled leaves no stale result, and can be run again', async ({ studio, page }) => {
  await page.workers()[0]!.evaluate(() => {
    self.postMessage = () => undefined;
  });
  await studio.clips.filter({ hasText: 'kick' }).click();
  await studio.click('Cancel');
  expect(await studio.figureCount()).toBe(0);
  await studio.click('Solve it again');
  await expect(studio.timeline).toHaveAttribute('max', '46');
  expect(await studio.figureCount()).toBe(4);
});

test('a model that needs KTX2 textures plays without them', async ({ studio, folder }) => {
  const file = changed(folder, 'packed.gltf', (gltf) => {
    const extensions = ['KHR_texture_basisu'];
    const images = [{ uri: 'data:image/ktx2;base64,q0tUWCAyMLsNChoK' }];
    const textures = [{ extensions: { KHR_texture_basisu: { source: 0 } } }];
    Object.assign(gltf, { images, textures, extensionsUsed: extensions, extensionsRequired: extensions });
    for (const material of gltf.materials) material.pbrMetallicRoughness = { baseColorTexture: { index: 0 } };
  });
  await studio.drop(file);
  await expect(studio.region('Report').getByRole('listitem')).toContainText([/packed.*No faults/]);
});
