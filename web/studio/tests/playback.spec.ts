import { sample } from './support/files.ts';
import { expect, test } from './support/fixtures.ts';
import { distance } from './support/gltf.ts';

test('it opens on the walk, playing on the three sample characters', async ({ studio, page, host }) => {
  await expect(studio.clips.and(page.locator('[aria-selected=true]'))).toContainText('walk');
  expect(await studio.figureCount()).toBe(4);
  await expect(studio.region('Report').getByRole('listitem')).toHaveText([/chibi/, /lanky/, /stocky/]);
  expect(
    await page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]),
  ).toEqual([1280, 720]);

  // The other tests ask for less motion, and so find it paused.
  const other = await page.context().browser()!.newPage({ reducedMotion: 'no-preference' });
  await other.goto(host.url);
  await expect(other.getByRole('button', { name: 'Pause' })).toBeVisible();
  await expect(other.getByRole('slider', { name: 'Frame', exact: true })).not.toHaveValue('0');
  await other.close();
  host.requests.length = 0;
});

test('the keyboard searches, picks, steps, plays and shows overlays', async ({ studio, page }) => {
  await page.keyboard.press('/');
  await page.keyboard.type('TURN');
  await expect(studio.clips).toHaveText([/turn_left/, /turn_right/]);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await expect(studio.region('Stage').getByRole('heading')).toHaveText('turn_right');
  await expect(studio.timeline).toHaveAttribute('max', '40');

  await page.getByRole('application').focus();
  const start = await studio.pose(2);
  await page.keyboard.press('Shift+ArrowRight');
  await page.keyboard.press('ArrowLeft');
  await expect(studio.timeline).toHaveValue('9');
  await page.keyboard.press('End');
  await expect(studio.timeline).toHaveValue('40');
  expect(distance((await studio.pose(2))['mixamorig:LeftHand'], start['mixamorig:LeftHand'])).toBeGreaterThan(0.1);

  const painted = () =>
    page
      .locator('.view canvas')
      .last()
      .evaluate((canvas: HTMLCanvasElement) =>
        canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean),
      );
  for (const key of ['k', 'g', 'c']) {
    await expect.poll(painted).toBe(false);
    await page.keyboard.press(key);
    await expect.poll(painted).toBe(true);
    await page.keyboard.press(key);
  }

  await page.keyboard.press('Space');
  await expect(studio.timeline).not.toHaveValue('40');
  await page.keyboard.press('Space');
  await expect(studio.button('Play')).toBeVisible();
});

test('every control has a name, and shows the focus', async ({ studio, page }) => {
  for (const mode of ['Animate', 'Bone map', 'Pose']) {
    await studio.click(mode);
    const tree = await page.locator('body').ariaSnapshot();
    expect(
      tree.match(/^\s*- (button|checkbox|switch|slider|combobox|listbox|textbox|searchbox|spinbutton)(?! ").*/gm),
    ).toBeNull();
    for (let stop = 0; stop < 12; stop++) {
      await page.keyboard.press('Tab');
      const isMarked = await page.evaluate(() => {
        const focused = document.activeElement!;
        return (
          getComputedStyle(focused).outlineStyle !== 'none' ||
          getComputedStyle(focused, '::after').borderTopWidth === '2px'
        );
      });
      expect(isMarked).toBe(true);
    }
  }
});

test('the camera follows figures that travel', async ({ studio }) => {
  await studio.clips.filter({ hasText: 'run' }).click();
  const [before, start] = [await studio.pixel(2, 'mixamorig:Hips'), await studio.pose(2)];
  await studio.click('Go to the end');
  const [after, end] = [await studio.pixel(2, 'mixamorig:Hips'), await studio.pose(2)];
  expect(distance(start['mixamorig:Hips'], end['mixamorig:Hips'])).toBeGreaterThan(2);
  expect(Math.hypot(after[0] - before[0], after[1] - before[1])).toBeLessThan(60);
});

test('a creature’s clip plays on another creature, and says why not on a person', async ({ studio }) => {
  await studio.drop(sample('creatures'));
  await studio.region('Characters').getByRole('checkbox', { name: 'lanky' }).check();
  await studio.settled();
  const report = studio.region('Report').getByRole('listitem');
  await expect(report).toHaveText([/marten.*(No faults|\d fault)/, /lanky.*Does not play/]);
  expect(await studio.figureCount()).toBe(2);
});
