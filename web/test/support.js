import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { validateBytes } from 'gltf-validator';
import { Workspace, jobText } from 'ikbake';
import { AnimationMixer, LoopOnce, Vector3 } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const program = path.resolve(process.env.IKBAKE_BIN ?? path.join(root, 'target/debug/ikbake'));
const data = process.env.IKBAKE_TEST_DATA;

/** The options of a test on other people's files. */
export const onCorpus = { skip: data ? false : 'IKBAKE_TEST_DATA is not set' };

/** A file whose name starts with `samples/` or `corpus/`. */
export function read(name) {
  return new Uint8Array(fs.readFileSync(path.join(name.startsWith('corpus/') ? data : root, name)));
}

/** Such files as inputs, without their folders. */
export function inputs(...names) {
  return names.map((name) => ({ path: path.basename(name), data: read(name) }));
}

export function workspaceOf(files) {
  const workspace = new Workspace();
  assert.deepEqual(workspace.add(files).errors, []);
  return workspace;
}

/** Runs the job's file on the command line, and returns the report with each file's content. */
export function bakeNatively(files, job) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'ikbake-'));
  try {
    for (const file of [...files, { path: 'job.toml', data: jobText(job) }]) {
      fs.mkdirSync(path.join(folder, path.dirname(file.path)), { recursive: true });
      fs.writeFileSync(path.join(folder, file.path), file.data);
    }
    const options = { cwd: folder, stdio: 'pipe', maxBuffer: 1 << 28 };
    const report = JSON.parse(execFileSync(program, ['bake', 'job.toml', '--json'], options));
    for (const output of report.outputs) output.data = new Uint8Array(fs.readFileSync(path.join(folder, output.path)));
    return report;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

export async function assertValid(glb) {
  const { issues } = await validateBytes(glb, { maxIssues: 0 });
  assert.deepEqual(issues.messages.filter(({ severity }) => severity === 0), []);
}

/** Textures need a browser, and no joint depends on one. */
export function load(glb) {
  const loader = new GLTFLoader().register(() => ({ name: 'no textures', loadTexture: async () => null }));
  return loader.setMeshoptDecoder(MeshoptDecoder).parseAsync(glb.slice().buffer, '');
}

/** Where each node is in three.js, frame by frame at 30 a second. */
export async function places(gltf, clip) {
  const [nodes, mixer, frames] = [await gltf.parser.getDependencies('node'), new AnimationMixer(gltf.scene), []];
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  for (let frame = 0; frame <= Math.round(clip.duration * 30); frame++) {
    action.reset().play();
    mixer.setTime(frame / 30);
    frames.push(nodes.map((node) => node.getWorldPosition(new Vector3())));
  }
  mixer.stopAllAction();
  return frames;
}

/** The same for a clip of a file, and the last one of that name. */
export async function placesIn(glb, name) {
  const gltf = await load(glb);
  return places(gltf, gltf.animations.findLast((clip) => clip.name === name));
}

/** The farthest that any node is from its place in the other. */
export function gap(ours, theirs) {
  assert.ok(ours.length > 0);
  assert.deepEqual([ours.length, ours[0].length], [theirs.length, theirs[0].length]);
  const gaps = ours.flatMap((nodes, frame) => nodes.map((place, node) => place.distanceTo(theirs[frame][node])));
  return gaps.reduce((a, b) => Math.max(a, b));
}
