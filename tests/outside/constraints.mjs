// Plays each clip of a baked VRM twice: from its keys alone, and with @pixiv/three-vrm's node constraints on top.
// Prints, as JSON, the largest angle between the two for each constrained node, in degrees.
//
//     node constraints.mjs BAKED.vrm
import fs from 'node:fs';
import { VRMLoaderPlugin } from '@pixiv/three-vrm';
import { AnimationMixer, Quaternion } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

// The loader warns of every texture that is left out.
console.warn = () => {};
const loader = new GLTFLoader()
  .register(() => ({ name: 'no textures', loadTexture: async () => null }))
  .register((parser) => new VRMLoaderPlugin(parser));
const load = () => loader.parseAsync(new Uint8Array(fs.readFileSync(process.argv[2])).buffer, '');
const [keyed, constrained] = [await load(), await load()];
const manager = constrained.userData.vrm.nodeConstraintManager;
const rotation = (node) => node.getWorldQuaternion(new Quaternion()).normalize();

const worst = {};
for (const clip of keyed.animations) {
  const mixers = [keyed, constrained].map(({ scene }) => new AnimationMixer(scene));
  mixers.forEach((mixer) => mixer.clipAction(clip).play());
  for (let frame = 0; frame < clip.duration * 30; frame++) {
    mixers.forEach((mixer) => mixer.setTime(frame / 30));
    manager.update();
    for (const { destination } of manager.constraints) {
      const angle = rotation(destination).angleTo(rotation(keyed.scene.getObjectByName(destination.name)));
      worst[destination.name] = Math.max(worst[destination.name] ?? 0, (angle * 180) / Math.PI);
    }
  }
  mixers.forEach((mixer) => mixer.stopAllAction());
}
console.log(JSON.stringify(worst));
