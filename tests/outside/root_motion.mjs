// Plays a clip in three.js as a root-motion controller does: the root joint is held at rest, and each step of its
// track moves and turns the character instead. Prints, as JSON, where some nodes are on each of FPS frames a second.
//
//     node root_motion.mjs FILE CLIP ROOT NODE...
import fs from 'node:fs';
import { AnimationMixer, Group, LoopOnce, Matrix4, Vector3 } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const FPS = 30;
const [file, clipName, ...names] = process.argv.slice(2);
const loader = new GLTFLoader()
  .setMeshoptDecoder(MeshoptDecoder)
  .register(() => ({ name: 'no meshes', createNodeMesh: async () => new Group() }));
const { scene, animations, parser } = await loader.parseAsync(new Uint8Array(fs.readFileSync(file)).buffer, '');
const nodes = await parser.getDependencies('node');
const [root, ...watched] = names.map((wanted) => nodes[parser.json.nodes.findIndex(({ name }) => name === wanted)]);
if (!root.isBone) throw new Error(`${root.name} is not a joint of a skin`);

const clip = animations.findLast(({ name }) => name === clipName);
const isRoots = (track) => track.name.startsWith(`${root.name}.`);
const [position, quaternion] = ['position', 'quaternion'].map((property) =>
  clip.tracks.find(({ name }) => name === `${root.name}.${property}`).createInterpolant(),
);
clip.tracks = clip.tracks.filter((track) => !isRoots(track));
root.updateMatrix();
const fromRest = root.matrix.clone().invert();
// The keys are taken as they are, with nothing known of the nodes above the root.
const rootAt = (time) =>
  new Matrix4()
    .compose(new Vector3().fromArray(position.evaluate(time)), root.quaternion.clone().fromArray(quaternion.evaluate(time)), root.scale)
    .multiply(fromRest);

const character = new Group().add(scene);
const mixer = new AnimationMixer(scene);
const action = mixer.clipAction(clip).setLoop(LoopOnce);
action.clampWhenFinished = true;
const places = [];
for (let frame = 0; frame <= Math.round(clip.duration * FPS); frame++) {
  const step = rootAt(Math.max(frame - 1, 0) / FPS).invert().multiply(rootAt(frame / FPS));
  character.updateMatrix();
  character.matrix.multiply(step).decompose(character.position, character.quaternion, character.scale);
  action.reset().play();
  mixer.setTime(frame / FPS);
  places.push(watched.map((node) => node.getWorldPosition(new Vector3()).toArray()));
}
console.log(JSON.stringify(places));
