// A model that stands upright on the stage, in metres and facing +Z, and plays one clip.

import type { Playback, Point } from 'ikbake';
import {
  AnimationMixer,
  Box3,
  Group,
  LoopOnce,
  Matrix4,
  Vector3,
  type AnimationAction,
  type AnimationClip,
  type Object3D,
} from 'three';

import { bodyMeshes, disposeModel, type Model } from './model.ts';

/** Vertices of each mesh that its bounds are taken from. */
const SAMPLED_VERTICES = 1000;
/** The metres across at which a figure is shown at its own size, and the size that any other is given. */
const SIZES = { least: 0.2, most: 4.5, usual: 2.2 };

export class Figure extends Group {
  /** At rest, about the hips and from the floor, in the stage's units. */
  readonly extent = new Box3();
  /** The file's world. */
  private readonly world = new Group();
  /** Where the file's origin is put, for the clip to start in the figure's place. */
  private readonly origin = new Vector3();
  private readonly mixer: AnimationMixer;
  private readonly restPoints: Vector3[] = [];
  private action: AnimationAction | null = null;
  hips: Object3D = this.world;

  /** Figures that have the same `key` have the same model. */
  constructor(
    readonly key: string,
    readonly model: Model,
    hips: number,
  ) {
    super();
    const { scene } = model.gltf;
    this.mixer = new AnimationMixer(scene);
    this.add(this.world.add(scene));
    this.updateMatrixWorld();
    for (const mesh of bodyMeshes(model, hips)) {
      const vertices = mesh.geometry.attributes.position?.count ?? 0;
      for (let index = 0; index < vertices; index += Math.ceil(vertices / SAMPLED_VERTICES)) {
        this.restPoints.push(mesh.localToWorld(mesh.getVertexPosition(index, new Vector3())));
      }
    }
    if (this.restPoints.length === 0) this.restPoints = model.nodes.map((node) => node.getWorldPosition(new Vector3()));
  }

  /** Takes up a clip, or with none its rest pose, and stands so that it starts at this group's origin. */
  play(clip: AnimationClip | null, orientation: Playback['orientation']): void {
    this.mixer.stopAllAction().uncacheRoot(this.model.gltf.scene);
    this.hips = this.model.nodes[orientation.hips] ?? this.world;
    this.standUp(orientation);
    this.extent.setFromPoints(this.restPoints.map((point) => point.clone().applyMatrix4(this.world.matrix)));
    this.extent.translate(this.place().sub(this.position).negate());

    this.action =
      clip && Object.assign(this.mixer.clipAction(clip).setLoop(LoopOnce, 1).play(), { clampWhenFinished: true });
    this.origin.copy(this.world.position);
    this.seek(0, true);
    this.origin.copy(this.world.position);
  }

  /** Takes the pose of a time. If it is `held`, its hips stay over this group's origin. */
  seek(seconds: number, held: boolean): void {
    this.action?.reset();
    this.mixer.setTime(seconds);
    this.world.position.copy(this.origin);
    if (held) this.world.position.sub(this.place().sub(this.position));
    this.updateMatrixWorld();
  }

  /** The point of the floor that the hips are over. */
  place(): Vector3 {
    return this.hips.getWorldPosition(new Vector3()).setY(0);
  }

  /** Where a node is now, on the stage. */
  pointOf(node: number): Vector3 | undefined {
    return this.model.nodes[node]?.getWorldPosition(new Vector3());
  }

  toStage(point: ArrayLike<number>, offset = 0): Vector3 {
    return this.world.localToWorld(new Vector3().fromArray(point, offset));
  }

  toFile(point: Vector3): Point {
    return this.world.worldToLocal(point.clone()).toArray();
  }

  release(): void {
    disposeModel(this.model);
  }

  private standUp({ up, facing, floor, metres_per_unit: unit }: Playback['orientation']): void {
    const size = new Box3().setFromPoints(this.restPoints).getSize(new Vector3()).length() || 1;
    const metres = size * (unit ?? 1);
    const scale = (metres > SIZES.least && metres < SIZES.most ? metres : SIZES.usual) / size;
    const [y, z] = [new Vector3(...up), new Vector3(...facing)];
    this.world.quaternion.setFromRotationMatrix(new Matrix4().makeBasis(y.clone().cross(z), y, z)).invert();
    this.world.scale.setScalar(scale);
    this.world.position.set(0, -floor * scale, 0);
    this.world.updateMatrix();
  }
}
