import assert from 'node:assert/strict';
import { test } from 'node:test';

import { zipSync } from 'fflate';
import { Workspace, profileText } from 'ikbake';
import { animationClip } from 'ikbake/three';

import { assertValid, bakeNatively, gap, inputs, load, onCorpus, places, placesIn, read, workspaceOf } from './support.js';

const TENTH_OF_A_MM = 1e-4;
const samples = inputs('samples/moves.motn', 'samples/characters/lanky.glb', 'samples/characters/chibi.glb');
const walk = { sources: ['moves.motn'], clips: ['walk'], onto: ['lanky.glb'] };

/** A job's files must be valid and play as the command line's do, and so must its playback on its model. */
async function assertAsNative(t, files, job) {
  const workspace = workspaceOf(files);
  const [ours, theirs] = [workspace.bake(job), bakeNatively(files, job)];
  const summary = ({ outputs, errors, warnings }) => [outputs.map((it) => [it.path, it.clips.length]), errors, warnings.length];
  assert.deepEqual(summary(ours), summary(theirs));
  let worst = 0;
  for (const [index, { data, clips }] of ours.outputs.entries()) {
    await assertValid(data);
    for (const { name } of clips) {
      worst = Math.max(worst, gap(await placesIn(data, name), await placesIn(theirs.outputs[index].data, name)));
    }
  }
  t.diagnostic(`${(worst * 1000).toFixed(4)} mm from the command line`);
  assert.ok(worst < TENTH_OF_A_MM);

  const [model, playback] = [await load(workspace.model(job)), workspace.play(job)];
  const [{ data, clips }] = ours.outputs;
  assert.deepEqual(playback.report.faults, clips[0].faults);
  assert.ok(gap(await places(model, await animationClip(playback, model)), await placesIn(data, clips[0].name)) < 1e-6);
}

test('a bank onto two characters', (t) =>
  assertAsNative(t, samples, { sources: ['moves.motn'], onto: ['lanky.glb', 'chibi.glb'] }));

test('a bank on its own rig', (t) => assertAsNative(t, samples, { sources: ['moves.motn'] }));

test('options and a profile', (t) => {
  const profile = profileText({ file: 'lanky.glb', bones: { leftToes: false }, fit: { 'stance-width': 4 } });
  const files = [...samples, { path: 'lanky.toml', data: new TextEncoder().encode(profile) }];
  const options = { travel: 'root', mirror: true, hands: 'fist', edit: { trim: '10%..90%', repeat: 2 } };
  return assertAsNative(t, files, { ...walk, ...options, profiles: ['lanky.toml'] });
});

test('a ground', (t) =>
  assertAsNative(t, [...samples, ...inputs('samples/scenery/trail.gltf')], { ...walk, ground: 'trail.gltf' }));

test('FBX', (t) => assertAsNative(t, [...samples, ...inputs('samples/fbx/robot.fbx')], { ...walk, onto: ['robot.fbx'] }));

test('a zip of an MMD model and its motion', (t) => {
  const data = zipSync({ 'a/doll.pmx': read('samples/mmd/doll.pmx'), 'a/march.vmd': read('samples/mmd/march.vmd') });
  const files = [{ path: 'dance.zip', data }];
  const { sources, characters } = new Workspace().add(files);
  assert.deepEqual(characters, [{ path: 'dance.zip/a/doll.pmx', model: true }]);
  return assertAsNative(t, files, { sources: [sources[0].path], model: characters[0].path });
});

for (const [source, character] of [
  ['fbx/mixamo_walk.fbx', 'fbx/mixamo_character.fbx'],
  ['fbx/mixamo_sit_clap.fbx', 'characters/vrm1-spec-sample.vrm'],
  ['mocap/cmu-jumps.bvh', 'characters/xbot.glb'],
]) {
  test(`${source} onto ${character}`, onCorpus, (t) => {
    const files = inputs(`corpus/${source}`, `corpus/${character}`);
    return assertAsNative(t, files, { sources: [files[0].path], onto: [files[1].path] });
  });
}

test('MMD physics', onCorpus, (t) => {
  const files = inputs('corpus/mmd/motions/walk_a01.vmd', 'corpus/mmd/models/miku_v1.pmx');
  return assertAsNative(t, files, { sources: ['walk_a01.vmd'], model: 'miku_v1.pmx' });
});

for (const format of ['gltf', 'vrma', 'fbx', 'bvh', 'vmd', 'vpd', 'motn']) {
  test(`a .${format} is written, and reads back`, () => {
    const onto = ['vmd', 'vpd', 'motn'].includes(format) ? [] : walk.onto;
    const job = { ...walk, onto, bake: { output: `walk.${format}` } };
    const [[ours], [theirs]] = [workspaceOf(samples).bake(job), bakeNatively(samples, job)].map((it) => it.outputs);
    const frames = (file) => new Workspace().add([file]).sources[0].clips.map((clip) => clip.frames);
    assert.deepEqual(frames(ours), format === 'vpd' ? [1] : [33]);
    assert.ok(Math.abs(ours.data.length / theirs.data.length - 1) < 0.02);
  });
}

test('a playback plays on the character as it was loaded, with its feet on their goals', async () => {
  const [playback, gltf] = [workspaceOf(samples).play(walk), await load(samples[1].data)];
  const frames = await places(gltf, await animationClip(playback, gltf));
  assert.ok(playback.contacts.length >= 2);
  for (const { node, start } of playback.contacts) {
    const distance = ({ points }) => frames[start][node].distanceTo(frames[0][0].clone().fromArray(points, 3 * start));
    assert.ok(Math.min(...playback.goals.map(distance)) < 1e-3);
  }
  const { up, floor, hips } = playback.orientation;
  assert.deepEqual(up, [0, 1, 0]);
  assert.ok(Math.abs(floor) < 0.01 && frames[0][hips].y > 0.8);
});

test('morphs drive the meshes that three.js loads', onCorpus, async () => {
  const workspace = workspaceOf(inputs('corpus/mmd/models/gene.pmx', 'corpus/mmd/motions/gene_laugh.vmd'));
  const job = { sources: ['gene_laugh.vmd'], model: 'gene.pmx' };
  const gltf = await load(workspace.model(job));
  const morphs = ({ tracks }) => tracks.map((it) => it.name).filter((name) => name.endsWith('.morphTargetInfluences'));
  const ours = morphs(await animationClip(workspace.play(job), gltf));
  assert.ok(ours.length > 0);
  assert.deepEqual(ours, morphs(gltf.animations[0]));
});

test('the key of a model changes only with the model', () => {
  const workspace = workspaceOf(samples);
  const key = (options) => workspace.play({ ...walk, ...options }).model_key;
  const first = key({});
  assert.equal(key({ clips: ['kick'], mirror: true }), first);
  assert.notEqual(key({ onto: ['chibi.glb'] }), first);
  workspace.write('lanky.glb', read('samples/characters/stocky.glb'));
  assert.notEqual(key({}), first);
});

test('a profile corrects the bone map, and a map that is refused still lists the joints', () => {
  const workspace = workspaceOf(samples);
  const inspect = (bones) => workspace.write('a.toml', profileText({ file: 'lanky.glb', bones })).inspect('lanky.glb', 'a.toml');
  assert.ok('leftToes' in inspect({}).rigs[0].humanoid.bones);
  assert.ok(!('leftToes' in inspect({ leftToes: false }).rigs[0].humanoid.bones));
  const [refused] = inspect({ leftUpperLeg: false }).rigs;
  assert.match(refused.not_humanoid, /leftUpperLeg/);
  assert.ok(refused.joints.length > 15);
  assert.deepEqual(['lanky.glb', 'chibi.glb'].map((path) => workspace.profilesFor(path, ['a.toml'])), [['a.toml'], []]);
});
