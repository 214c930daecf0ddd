// Loads a glTF that ikbake wrote into three.js.

import { MToonMaterial, VRMLoaderPlugin, VRMUtils } from '@pixiv/three-vrm';
import { Bone, LoadingManager, Mesh, SkinnedMesh, type Material, type Object3D, type Texture } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACO_GLTF_CONFIG, DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader, type GLTF, type GLTFLoaderPlugin, type GLTFParser } from 'three/addons/loaders/GLTFLoader.js';

export interface Model {
  gltf: GLTF;
  /** By their indices in the file. */
  nodes: Object3D[];
  /** The nodes' names as the file has them. three.js changes its own. */
  names: (string | undefined)[];
}

/** Gives a VRM its toon materials and no more: its own springs and expressions would overwrite the baked keys. */
class VRMMaterialsPlugin extends VRMLoaderPlugin {
  override afterRoot(gltf: GLTF): Promise<void> {
    return this.mtoonMaterialPlugin.afterRoot(gltf);
  }
}

/** Leaves KTX2 textures out. Their transcoder evaluates text as code, which the page's policy forbids. */
function withoutKtx2(parser: GLTFParser): GLTFLoaderPlugin {
  const { textures } = parser.json as { textures: { source?: number; extensions?: object }[] };
  const name = 'KHR_texture_basisu';
  const isOnlyKtx2 = (index: number): boolean =>
    textures[index]?.source === undefined && name in (textures[index]?.extensions ?? {});
  // The loader takes a null texture as none, though its types do not say so.
  return { name, loadTexture: (index) => (isOnlyKtx2(index) ? Promise.resolve(null as unknown as Texture) : null) };
}

const draco = new DRACOLoader().setDecoderPath(DRACO_GLTF_CONFIG).setWorkerLimit(1);

// A texture at an address of its own is read as empty, and the model is shown without it.
const manager = new LoadingManager().setURLModifier((url) => (/^(blob|data):/i.test(url) ? url : 'data:,'));

const loader = new GLTFLoader(manager)
  .setDRACOLoader(draco)
  .setMeshoptDecoder(MeshoptDecoder)
  .register(withoutKtx2)
  .register((parser) => new VRMMaterialsPlugin(parser));

/** Fetches the decoder of Draco meshes, while the page may still use the network. */
export function fetchDecoder(): Promise<void> {
  // `preload` starts this promise and does not return it.
  return (draco.preload() as DRACOLoader & { decoderPending: Promise<void> }).decoderPending;
}

function isMesh(object: Object3D): object is Mesh {
  return object instanceof Mesh;
}

export async function loadModel(glb: Uint8Array<ArrayBuffer>): Promise<Model> {
  const gltf = await loader.parseAsync(glb.buffer, '');
  const nodes = (await gltf.parser.getDependencies('node')) as Object3D[];
  gltf.scene.traverse((object) => {
    // three.js culls a skinned mesh by where it first stood.
    object.frustumCulled = false;
    object.castShadow = true;
    if ('isLight' in object) object.visible = false;
    const materials: Material[] = isMesh(object) ? [object.material].flat() : [];
    for (const material of materials) {
      // Some of a toon material's settings reach its shader only in `update`.
      if (material instanceof MToonMaterial) material.update(0);
    }
  });
  const json = gltf.parser.json as { nodes?: { name?: string }[] };
  return { gltf, nodes, names: json.nodes?.map(({ name }) => name) ?? [] };
}

/** The joints of its skins. A model of rigid parts has none, and all its nodes are its skeleton. */
export function skeletonOf({ nodes }: Model): Object3D[] {
  const bones = nodes.filter((node) => node instanceof Bone);
  return bones.length > 0 ? bones : nodes;
}

/** The meshes that are skinned or hang from the node of the `hips`, and so not any scenery that was saved with them. */
export function bodyMeshes(model: Model, hips: number): Mesh[] {
  const hangs = (object: Object3D | null): boolean =>
    object !== null && (object === model.nodes[hips] || hangs(object.parent));
  const meshes = model.gltf.scene.getObjectsByProperty('isMesh', true).filter(isMesh);
  return meshes.filter((mesh) => mesh instanceof SkinnedMesh || hangs(mesh));
}

export function disposeModel(model: Model): void {
  VRMUtils.deepDispose(model.gltf.scene);
}
