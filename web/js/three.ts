import { AnimationClip, type KeyframeTrack, NumberKeyframeTrack, type Object3D } from 'three';
import { QuaternionKeyframeTrack, VectorKeyframeTrack } from 'three';
import type { GLTF } from 'three/addons/loaders/GLTFLoader.js';

import type { Playback, Track } from './types.js';

/**
 * A playback as a clip for an `AnimationMixer` on `gltf.scene`. The `gltf` is the character as `GLTFLoader` loaded it,
 * from its own file or from {@link Workspace.model}.
 */
export async function animationClip(playback: Playback, gltf: GLTF): Promise<AnimationClip> {
  const nodes = (await gltf.parser.getDependencies('node')) as Object3D[];
  const tracks = playback.tracks.flatMap((track) => {
    const node = nodes[track.node];
    if (!node) throw new Error(`the glTF has no node ${String(track.node)}; load the job's \`model\`, which does`);
    return keyframeTracks(track, node, nodes);
  });
  return new AnimationClip(playback.report.name, playback.seconds, tracks);
}

function keyframeTracks({ path, times, values }: Track, node: Object3D, nodes: Object3D[]): KeyframeTrack[] {
  // The loader makes the names that it gives unique.
  const id = (object: Object3D): string => object.name || object.uuid;
  if (path === 'rotation') return [new QuaternionKeyframeTrack(`${id(node)}.quaternion`, times, values)];
  if (path === 'translation') return [new VectorKeyframeTrack(`${id(node)}.position`, times, values)];
  if (path === 'scale') return [new VectorKeyframeTrack(`${id(node)}.scale`, times, values)];
  // A mesh of several primitives is loaded as a group of meshes.
  const meshes = [node, ...node.children.filter((child) => !nodes.includes(child))];
  return meshes
    .filter((mesh) => 'morphTargetInfluences' in mesh && mesh.morphTargetInfluences)
    .map((mesh) => new NumberKeyframeTrack(`${id(mesh)}.morphTargetInfluences`, times, values));
}
