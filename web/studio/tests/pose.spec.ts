import { readFileSync } from 'node:fs';

import { baked, sample } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { distance, expectShows } from './support/gltf.ts';
import type { Studio } from './support/studio.ts';

const lines = (studio: Studio) => studio.page.getByRole('log').getByRole('listitem');

async function type(studio: Studio, line: string) {
  await studio.page.getByLabel('Pose command').fill(line);
  await studio.page.keyboard.press('Enter');
  await studio.settled();
}

test.beforeEach(({ studio }) => studio.click('Pose'));

test('commands, Enter, arrows and reset make a script that the command line plays the same', async ({
  studio,
  page,
  folder,
}) => {
  const rest = await studio.pose(0);
  await type(studio, 'urArm f 20');
  const once = await studio.pose(0);
  await type(studio, '');
  expect(distance(once.rightHand, rest.rightHand)).toBeGreaterThan(0.1);
  expect(distance((await studio.pose(0)).rightHand, once.rightHand)).toBeCloseTo(
    distance(once.rightHand, rest.rightHand),
    3,
  );

  await studio.click('Reset limbs');
  expect(distance((await studio.pose(0)).rightHand, rest.rightHand)).toBeLessThan(1e-3);
  await page.keyboard.press('ArrowUp');
  expect(distance((await studio.pose(0)).hips, rest.hips)).toBeCloseTo(0.3, 3);
  for (const key of ['ArrowLeft', 'ArrowDown', 'Control+z', 'ArrowUp']) await page.keyboard.press(key);
  await type(studio, 'ulLeg f 30');
  await expect(lines(studio)).toHaveText(['step 0.2', 'urArm f 20', 'repeat', 'reset', 'f', 'cc', 'f', 'ulLeg f 30']);

  const script = await studio.save('Download .pose');
  await expectShows(await studio.pose(0), baked(folder, [script, '-o', 'typed.glb'], 'typed.glb'), Infinity);
});

test('a command past a limit shows the offer and the residual, and a wrong one is given back', async ({ studio }) => {
  await studio.drop(sample('rigs/crane.rig'));
  await type(studio, 'bone1 s 100');
  await expect(studio.region('Script').getByRole('status')).toContainText(/Offer 79.2° Residual 20.8°/);
  await type(studio, 'wiggle');
  await expect(studio.region('Script').getByRole('status')).toContainText('wiggle');
  await expect(studio.page.getByLabel('Pose command')).toHaveValue('wiggle');
  expect(readFileSync(await studio.save('Download .pose'), 'utf8')).not.toContain('wiggle');
});

test('a dragged hand or foot follows the pointer, and becomes one line', async ({ studio, page, folder }) => {
  await studio.click('lanky');
  for (const [joint, right, down] of [
    ['mixamorig:LeftHand', -60, 50],
    ['mixamorig:RightFoot', -30, -50],
  ] as const) {
    const [x, y] = await studio.pixel(0, joint);
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + right, y + down, { steps: 3 });
    const [heldX, heldY] = await studio.pixel(0, joint);
    expect(Math.hypot(heldX - x - right, heldY - y - down)).toBeLessThan(4);
    await page.mouse.up();
    await studio.settled();
  }
  await expect(lines(studio)).toHaveCount(3);
  const script = await studio.save('Download .pose');
  await expectShows(
    await studio.pose(0),
    baked(folder, [script, '--onto', sample('characters/lanky.glb'), '-o', 'typed.glb'], 'typed.glb'),
    Infinity,
  );
});

test('a snake is led by the keys and the pointer, and its body keeps to the path', async ({ studio, page, folder }) => {
  await studio.click('Snake');
  const rest = await studio.pose(0);
  for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowLeft', 'ArrowUp']) await page.keyboard.press(key);
  const turned = await studio.pose(0);
  // The head has left the line that the body lay on, and the tail has only slid along it.
  expect(turned.bone0![0]).toBeGreaterThan(0.1);
  expect(Math.abs(turned.bone14![0])).toBeLessThan(0.01);

  const [x, y] = await studio.pixel(0, 'bone0');
  await page.mouse.click(x + 150, y + 20);
  const led = await studio.pose(0);
  expect(led.bone0![0]).toBeGreaterThan(turned.bone0![0] + 0.3);
  expect(distance(led.bone14, rest.bone14)).toBeGreaterThan(0.5);

  const script = await studio.save('Download .pose');
  const rig = ['--onto', sample('rigs/snake.rig'), '--profile', sample('rigs/snake.toml'), '--no-loop'];
  await expectShows(led, baked(folder, [script, ...rig, '-o', 'typed.glb'], 'typed.glb'), Infinity);
});

test('a rope swings on after its figure stops, and Enter still repeats the move', async ({ studio, page }) => {
  await studio.click('Ropes');
  await page.getByLabel('Speed').selectOption('2×');
  await type(studio, 'l');
  await expect(lines(studio)).toHaveText(['step 0.2', 'l', 'l, r # wait', 'repeat 19']);
  const swing = async (frame: string) => {
    await studio.timeline.fill(frame);
    const { bone14, bone18 } = await studio.pose(0);
    return bone18![0] - bone14![0];
  };
  expect(Math.abs((await swing('15')) - (await swing('36')))).toBeGreaterThan(0.05);

  await page.getByLabel('Pose command').press('Enter');
  await expect(lines(studio).nth(4)).toHaveText('l');
  await studio.click('Undo');
  await expect(lines(studio)).toHaveCount(4);
});
