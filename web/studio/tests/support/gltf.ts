// Judges glTF files with the Khronos validator and three.js, and none of the studio's code.

import { expect } from '@playwright/test';
import { validateBytes } from 'gltf-validator';
import { AnimationMixer, LoopOnce, Vector3, type AnimationClip, type Object3D } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

import type { Point } from './studio.ts';

/** 0.1 mm. */
export const TOLERANCE = 1e-4;

interface Skeleton {
  clips: AnimationClip[];
  names: string[];
  /** Where each node is in a clip at some times. */
  poses: (clip: AnimationClip, times: number[]) => Vector3[][];
}

export async function skeletonOf(glb: Uint8Array): Promise<Skeleton> {
  let names: string[] = [];
  // Node.js cannot decode textures, and only the nodes are wanted.
  const loader = new GLTFLoader().register((parser) => ({
    name: 'nodes only',
    beforeRoot() {
      const { nodes } = parser.json as { nodes: { name: string; mesh?: number; skin?: number }[] };
      names = nodes.map(({ name }) => name);
      for (const node of nodes) node.mesh = node.skin = undefined;
      return null;
    },
  }));
  const gltf = await loader.parseAsync(new Uint8Array(glb).buffer, '');
  const nodes = (await gltf.parser.getDependencies('node')) as Object3D[];
  const poses = (clip: AnimationClip, times: number[]): Vector3[][] => {
    const mixer = new AnimationMixer(gltf.scene);
    const action = Object.assign(mixer.clipAction(clip).setLoop(LoopOnce, 1).play(), { clampWhenFinished: true });
    const all = times.map((time) => {
      action.reset();
      mixer.setTime(time);
      gltf.scene.updateMatrixWorld();
      return nodes.map((node) => new Vector3().setFromMatrixPosition(node.matrixWorld));
    });
    mixer.stopAllAction();
    return all;
  };
  return { clips: gltf.animations, names, poses };
}

export async function expectValid(gltf: Uint8Array): Promise<void> {
  const { issues } = await validateBytes(new Uint8Array(gltf), { maxIssues: 0 });
  expect(issues.messages.filter(({ severity }) => severity === 0)).toEqual([]);
}

/** Checks that a download is valid, and that on every frame of every clip each node is where the command line has it. */
export async function expectSameMotion(download: Uint8Array, reference: Uint8Array): Promise<void> {
  await expectValid(download);
  const [ours, theirs] = [await skeletonOf(download), await skeletonOf(reference)];
  expect(ours.names).toEqual(theirs.names);
  const listed = ({ clips }: Skeleton): unknown => clips.map(({ name, duration }) => [name, duration]);
  expect(listed(ours)).toEqual(listed(theirs));
  expect(ours.clips.length).toBeGreaterThan(0);
  for (const [index, clip] of ours.clips.entries()) {
    const times = Array.from({ length: Math.ceil(clip.duration * 30) + 1 }, (_, frame) => frame / 30);
    const wanted = theirs.poses(theirs.clips[index] as AnimationClip, times).flat();
    const distances = ours
      .poses(clip, times)
      .flat()
      .map((point, at) => point.distanceTo(wanted[at] as Vector3));
    expect(
      distances.reduce((a, b) => Math.max(a, b)),
      clip.name,
    ).toBeLessThan(TOLERANCE);
  }
}

/** Checks that a pose on the stage is that of a file's last clip at a time. */
export async function expectShows(pose: Record<string, Point>, glb: Uint8Array, time: number): Promise<void> {
  const { clips, names, poses } = await skeletonOf(glb);
  const [points = []] = poses(clips.at(-1) as AnimationClip, [time]);
  const wanted = Object.entries(Object.fromEntries(points.map((point, node) => [names[node] ?? '', point])));
  expect(Object.keys(pose)).toEqual(wanted.map(([name]) => name));
  for (const [name, point] of wanted)
    expect(point.distanceTo(new Vector3(...(pose[name] as Point))), name).toBeLessThan(TOLERANCE);
}

export function distance(a: Point | undefined, b: Point | undefined): number {
  return new Vector3(...(a as Point)).distanceTo(new Vector3(...(b as Point)));
}
