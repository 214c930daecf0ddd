import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Poser, Workspace, profileText } from 'ikbake';
import { animationClip } from 'ikbake/three';

import { bakeNatively, gap, inputs, load, places, placesIn, workspaceOf } from './support.js';

async function frames(workspace, poser) {
  const gltf = await load(workspace.model(poser.job));
  return places(gltf, await animationClip(poser.peek().playback, gltf));
}

test('an empty line repeats the last, and a limit gives the offer and the residual', () => {
  const poser = new Poser(new Workspace());
  assert.equal(poser.peek().playback.seconds, 0);
  assert.deepEqual(poser.run('head f 30').refusals, []);
  const [{ command, offer, residual }] = poser.run('').refusals;
  assert.deepEqual([command, offer, residual], ['head f 30', 50, 10]);
  assert.throws(() => poser.run('haed f 5'), /did you mean `head`/);
  assert.equal(poser.script, 'head f 30\nrepeat\n');
});

test('a dragged hand goes to the point', async () => {
  const workspace = workspaceOf(inputs('samples/characters/stocky.glb'));
  const poser = new Poser(workspace, { onto: ['stocky.glb'] });
  const { node } = poser.peek().handles.find(({ name }) => name === 'leftHand');
  const point = (await frames(workspace, poser))[0][node];
  point.set(point.x - 0.25, point.y, point.z + 0.2);
  poser.run(poser.reach(node, point.toArray()).commands);
  assert.ok((await frames(workspace, poser)).at(-1)[node].distanceTo(point) < 1e-3);
});

test('a snake that is led trails as its script does on the command line', async () => {
  const files = inputs('samples/rigs/snake.rig', 'samples/rigs/snake.toml');
  const workspace = workspaceOf(files);
  const poser = new Poser(workspace, { onto: ['snake.rig'], profiles: ['snake.toml'] });
  for (let step = 0; step < 6; step++) poser.run(poser.steer([3, 0, 0]));
  const ours = await frames(workspace, poser);
  assert.ok(ours.at(-1)[0].x > 1);
  const [native] = bakeNatively([...files, { path: 'poses.pose', data: poser.script }], poser.job).outputs;
  assert.ok(gap(ours, await placesIn(native.data, 'poses')) < 1e-4);
});

test('a character that is refused as a humanoid can still be shown', () => {
  const workspace = workspaceOf(inputs('samples/characters/lanky.glb'));
  workspace.write('a.toml', profileText({ bones: { leftUpperLeg: false } }));
  assert.equal(new Poser(workspace, { onto: ['lanky.glb'], profiles: ['a.toml'] }).peek().playback.report.frames, 1);
});
