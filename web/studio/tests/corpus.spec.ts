// Other people's files, from drop to download.

import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

import { zipSync } from 'fflate';

import { baked, corpus, hasCorpus } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { expectSameMotion, expectShows } from './support/gltf.ts';

test.skip(!hasCorpus, 'IKBAKE_TEST_DATA is not set');

test('a Mixamo clip and character', async ({ studio, folder }) => {
  await studio.drop(studio.copy(corpus('fbx/mixamo_character.fbx')), studio.copy(corpus('fbx/mixamo_run.fbx')));
  await expect(studio.region('Stage').getByRole('heading')).toHaveText('mixamo_run');
  await studio.timeline.fill('9');
  const pose = await studio.pose(1);
  const { data, job } = await studio.download();
  await expectShows(pose, data, 9 / 60);
  await expectSameMotion(
    data,
    baked(folder, ['mixamo_run.fbx', '--onto', 'mixamo_character.fbx', '-o', 'typed.glb'], 'typed.glb'),
  );
  await expectSameMotion(data, baked(folder, [job], 'out/mixamo_character.glb'));
});

test('a bank is searched and browsed, and its clips go on a character', async ({ studio, page, folder }) => {
  await studio.drop(corpus('motn/motion.bin'), corpus('characters/m2m-male.glb'));
  expect(Number(await studio.clips.first().getAttribute('aria-setsize'))).toBeGreaterThan(1400);
  expect(await studio.clips.count()).toBeLessThan(60);
  await page.getByLabel('List the clips of').selectOption('motion.bin');
  await page.getByRole('listbox', { name: 'Clips' }).press('End');
  await expect(studio.clips.last()).toHaveAttribute('aria-selected', 'true');

  await page.getByLabel('Search clips').fill('ak_soso_kae');
  await studio.clips.first().click();
  await studio.click('Tick all listed clips');
  const { data } = await studio.download();
  const args = [corpus('motn/motion.bin'), '--clip', '*ak_soso_kae*', '--onto', corpus('characters/m2m-male.glb')];
  await expectSameMotion(data, baked(folder, [...args, '-o', 'typed.glb'], 'typed.glb'));
});

test('a BVH take on a VRM, which stays a VRM', async ({ studio, folder }) => {
  const [take, avatar] = [corpus('mocap/bandai-run.bvh'), corpus('characters/vrm0-godette.vrm')];
  await studio.drop(take, avatar);
  await studio.timeline.fill('10');
  const pose = await studio.pose(1);
  const { file, data } = await studio.download();
  expect(path.extname(file)).toBe('.vrm');
  await expectShows(pose, data, 10 / 30);
  await expectSameMotion(data, baked(folder, [take, '--onto', avatar, '-o', 'typed.vrm'], 'typed.vrm'));
});

test('a zipped MMD model with a VMD', async ({ studio, page, folder }) => {
  const zip = path.join(folder, 'miku.zip');
  writeFileSync(zip, zipSync({ 'ミク/model.pmx': readFileSync(corpus('mmd/models/miku_v1.pmx')) }));
  await studio.drop(zip, studio.copy(corpus('mmd/motions/walk_a01.vmd')));
  await expect(page.getByLabel('MMD model')).toHaveValue('miku.zip/ミク/model.pmx');
  const { data, job } = await studio.download();
  await expectSameMotion(data, baked(folder, ['walk_a01.vmd', '--model', 'miku.zip', '-o', 'typed.glb'], 'typed.glb'));
  await expectSameMotion(data, baked(folder, [job, '-o', 'job.glb'], 'job.glb'));
});

test('Draco and meshopt characters are shown, with no decoder fetched', async ({ studio }) => {
  await studio.drop(corpus('characters/quat-astronaut-draco.glb'), corpus('characters/vroid-meshopt.glb'));
  await expect(studio.region('Report')).not.toContainText('Does not play');
  expect(await studio.figureCount()).toBe(3);
});
