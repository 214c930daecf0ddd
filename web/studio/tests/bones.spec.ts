import { readFileSync, writeFileSync } from 'node:fs';

import type { BakeReport } from 'ikbake';

import { baked, ikbake, sample } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { distance, expectSameMotion, expectShows } from './support/gltf.ts';

test('a click on a joint corrects the map, and the profile and job file repeat the result', async ({
  studio,
  page,
  folder,
}) => {
  await studio.drop(studio.copy(sample('moves.motn')), studio.copy(sample('characters/chibi.glb'), 'hero.glb'));
  await studio.click('Bone map');
  await studio.timeline.fill('8');
  const before = await studio.pose(1);

  const bone = (name: string) =>
    page.getByRole('listbox', { name: 'Bones' }).getByRole('option', { name: new RegExp(`^${name}`) });
  await bone('Left foot').click();
  await page.mouse.click(...(await studio.pixel(0, 'toecap.L')));
  await expect(bone('Left foot')).toContainText('toecap.L');
  await bone('Neck').click();
  await page.getByLabel('Joint', { exact: true }).selectOption('Leave it out');
  await expect(bone('Neck')).toContainText('left out');
  const after = await studio.pose(1);
  expect(distance(before['toecap.L'], after['toecap.L'])).toBeGreaterThan(0.005);

  const profile = await studio.save('Download the profile');
  expect(readFileSync(profile, 'utf8')).toMatch(/leftFoot = "toecap.L"/);
  const { data, job } = await studio.download();
  await expectShows(after, data, 8 / 30);
  await expectSameMotion(data, baked(folder, [job], 'out/hero.glb'));
  await expectSameMotion(
    data,
    baked(
      folder,
      ['moves.motn', '--clip', 'walk', '--onto', 'hero.glb', '--profile', profile, '-o', 'typed.glb'],
      'typed.glb',
    ),
  );

  await studio.click('Reset');
  expect(await studio.pose(1)).toEqual(before);
  await studio.drop(studio.copy(profile, 'kept.toml'));
  expect(await studio.pose(1)).toEqual(after);
});

test('a map that is no body says why, and can be mended', async ({ studio, page }) => {
  await studio.click('Bone map');
  await page.getByRole('option', { name: /^Left upper arm/ }).click();
  await page.getByLabel('Joint', { exact: true }).selectOption('Leave it out');
  await expect(studio.region('Left upper arm').getByRole('status')).toContainText('leftUpperArm');
  await studio.settled();
  expect(await studio.figureCount()).toBe(1);
  await page.mouse.click(...(await studio.pixel(0, 'sleeve.L')));
  await expect(studio.region('Left upper arm').getByRole('status')).toBeHidden();
  await studio.settled();
  expect(await studio.figureCount()).toBe(2);
});

test('the report’s faults are marks on the timeline, and a click goes to the frame', async ({
  studio,
  page,
  folder,
}) => {
  // Legs that cannot bend have to slide or sink.
  const profile = `${folder}/stiff.toml`;
  const limits = ['left', 'right'].map((side) => `${side}UpperLeg = { cone = 2, twist = [-1, 1] }`);
  writeFileSync(profile, ['version = 1', 'file = "lanky.glb"', '[limits]', ...limits].join('\n'));
  await studio.drop(profile);
  const { stdout } = ikbake(
    folder,
    'bake',
    sample('moves.motn'),
    '--clip',
    'walk',
    '--onto',
    sample('characters/lanky.glb'),
    '--profile',
    profile,
    '--json',
  );
  const { faults } = (JSON.parse(stdout) as BakeReport).outputs[0]!.clips[0]!;
  expect(faults.length).toBeGreaterThan(0);

  const marks = studio.region('Playback').getByRole('button', { name: /^lanky: / });
  await expect(marks).toHaveCount(faults.length);
  await marks.last().click();
  await expect(studio.timeline).toHaveValue(String(faults.at(-1)!.frame));
  await page.keyboard.press('End');
  await studio.region('Report').getByRole('button').first().click();
  await expect(studio.timeline).toHaveValue(String(faults[0]!.frame));
});
