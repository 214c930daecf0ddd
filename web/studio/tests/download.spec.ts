import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';

import { unzipSync } from 'fflate';

import { baked, ikbake, sample } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { expectSameMotion, expectShows, expectValid, skeletonOf } from './support/gltf.ts';

test('ticked clips on several characters download as a zip, and the job file repeats it', async ({
  studio,
  folder,
}) => {
  for (const name of ['kick', 'clap'])
    await studio.clips.filter({ hasText: name }).getByTitle('Download this clip').click();
  const { data, job } = await studio.download();
  const files = unzipSync(data);
  expect(Object.keys(files)).toEqual(['chibi.glb', 'lanky.glb', 'stocky.glb']);

  cpSync(sample(''), path.join(folder, 'samples'), { recursive: true });
  baked(
    folder,
    ['samples/moves.motn', '--clip', 'kick', '--clip', 'clap', '--onto', 'samples/characters', '-o', 'typed'],
    'typed/chibi.glb',
  );
  baked(folder, [job], 'out/chibi.glb');
  for (const [name, glb] of Object.entries(files)) {
    for (const made of ['typed', 'out']) await expectSameMotion(glb, readFileSync(path.join(folder, made, name)));
  }
});

test('trim, loop, mirror, travel and hands reach the stage and the download alike', async ({
  studio,
  page,
  folder,
}) => {
  baked(folder, [sample('moves.motn'), '--clip', 'walk', '--repeat', '3', '-o', 'stroll.bvh'], 'stroll.bvh');
  await studio.drop(path.join(folder, 'stroll.bvh'), studio.copy(sample('characters/stocky.glb'), 'hero.glb'));
  await page.getByLabel('First frame').fill('8');
  await page.getByLabel('Last frame').fill('72');
  await page.getByLabel('Make a seamless loop').check();
  await page.getByLabel('Mirror').check();
  await page.getByLabel('Travel').selectOption('Root motion');
  await page.getByLabel('Hands').selectOption('Fist');
  await studio.settled();
  await expect(studio.timeline).toHaveAttribute('max', '64');
  await studio.timeline.fill('21');
  const pose = await studio.pose(-1);

  const { file, data, job } = await studio.download();
  expect(path.basename(file)).toBe('hero.glb');
  await expectShows(pose, data, 21 / 30);
  const options = ['--trim', '8..72', '--make-loop', '--mirror', '--travel', 'root', '--hands', 'fist'];
  await expectSameMotion(
    data,
    baked(folder, ['stroll.bvh', '--onto', 'hero.glb', ...options, '-o', 'typed.glb'], 'typed.glb'),
  );
  await expectSameMotion(data, baked(folder, [job], 'out/hero.glb'));
  expect(readFileSync(job, 'utf8')).toContain('hands = "fist"');
});

test('every output format downloads, and is read back with its clip', async ({ studio, folder }) => {
  for (const name of ['chibi', 'stocky']) await studio.region('Characters').getByRole('checkbox', { name }).uncheck();
  for (const format of ['gltf', 'fbx', 'vrma', 'bvh', 'vmd', 'vpd', 'motn']) {
    await test.step(format, async () => {
      const { file, data } = await studio.download(format);
      expect(path.extname(file)).toBe(`.${format}`);
      if (format === 'gltf' || format === 'vrma') await expectValid(data);
      const { clips } = JSON.parse(ikbake(folder, 'inspect', file, '--json').stdout) as { clips: { frames: number }[] };
      expect(clips.map(({ frames }) => frames)).toEqual([format === 'vpd' ? 1 : 33]);
    });
  }
});

test('an MMD motion plays on the model that is dropped with it', async ({ studio, page, folder }) => {
  await studio.drop(sample('mmd'));
  await expect(page.getByLabel('MMD model')).toHaveValue('mmd/doll.pmx');
  await studio.timeline.fill('12');
  const pose = await studio.pose(0);
  const { data } = await studio.download();
  await expectShows(pose, data, 12 / 30);
  await expectSameMotion(
    data,
    baked(folder, [sample('mmd/march.vmd'), '--model', sample('mmd/doll.pmx'), '-o', 'typed.glb'], 'typed.glb'),
  );
});

test('of clips that have one name in two files, only the ticked one is baked', async ({ studio, folder }) => {
  const banks = ['a.motn', 'b.motn'].map((name) => studio.copy(sample('moves.motn'), name));
  await studio.drop(...banks, studio.copy(sample('characters/lanky.glb')));
  for (const title of ['kick\na.motn', 'wave\nb.motn'])
    await studio.page.getByTitle(title).getByTitle('Download this clip').click();
  const { data, job } = await studio.download();
  expect((await skeletonOf(data)).clips.map(({ name }) => name)).toEqual(['a_kick', 'b_wave']);
  await expectSameMotion(data, baked(folder, [job], 'out/lanky.glb'));
});
