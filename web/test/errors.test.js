import assert from 'node:assert/strict';
import { test } from 'node:test';

import { IkbakeError, Workspace } from 'ikbake';

import { inputs, read, workspaceOf } from './support.js';

const samples = inputs('samples/moves.motn', 'samples/characters/lanky.glb');
const all = { sources: ['moves.motn'], onto: ['lanky.glb'] };

test('a file that is cut short is named, and spoils nothing else', () => {
  const workspace = workspaceOf(samples);
  for (const name of ['characters/chibi.glb', 'fbx/robot.fbx', 'mmd/doll.pmx', 'mmd/march.vmd', 'moves.motn']) {
    const [data, path] = [read(`samples/${name}`), `cut/${name}`];
    for (const length of [0, 5, 40, 300, data.length >> 1]) {
      const { errors, warnings } = workspace.add([{ path, data: data.subarray(0, length) }]);
      assert.equal([...errors, ...warnings][0]?.file, path, `${length} bytes of ${name}`);
    }
  }
  assert.equal(workspace.play(all).report.name, 'walk');
});

test('a damaged zip and a format that is not read are explained', () => {
  const file = (path, text) => ({ path, data: new TextEncoder().encode(text) });
  const { errors } = new Workspace().add([file('a.zip', 'PK\x03\x04 and no more'), file('b.blend', 'BLENDER-v400')]);
  assert.match(errors[0].message, /the zip is damaged/);
  assert.match(errors[1].message, /export it as glTF/);
});

test('a wrong call throws, and a failed input is noted', () => {
  const workspace = workspaceOf(samples);
  assert.throws(() => workspace.bake({ ...all, miror: true }), { name: 'IkbakeError', message: /did you mean `mirror`/ });
  assert.throws(() => workspace.play({ ...all, clips: ['wakl'] }), /did you mean `walk`/);
  const isMissing = (error) => error instanceof IkbakeError && error.note.file === 'no.glb' && /no such file/.test(error.message);
  assert.throws(() => workspace.play({ ...all, onto: ['no.glb'] }), isMissing);
  const { outputs, errors } = workspace.bake({ ...all, onto: ['no.glb', 'lanky.glb'] });
  assert.deepEqual([outputs.length, errors.length], [1, 1]);
  workspace.remove('lanky.glb');
  assert.throws(() => workspace.play(all), /lanky.glb/);
});

test('progress counts up, and throwing from it cancels', () => {
  const [workspace, counts] = [workspaceOf(samples), []];
  const clips = workspace.bake(all, (done, total) => counts.push([done, total])).outputs[0].clips.length;
  assert.deepEqual(counts.at(-1), [clips, clips]);
  assert.equal(new Set(counts.map(([done]) => done).filter(Boolean)).size, clips);
  assert.throws(() => workspace.bake(all, () => assert.fail('stop')), /stop/);
  assert.equal(workspace.bake(all).outputs.length, 1);
});
