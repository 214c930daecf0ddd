// Draws figures in a row on the floor. It renders only when it is asked to, or while the camera moves.

import {
  Box3,
  DirectionalLight,
  HemisphereLight,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
  type Plane,
} from 'three';

import { FollowCamera } from './camera.ts';
import type { Figure } from './figure.ts';
import { Floor } from './floor.ts';

/** Metres between figures. */
const GAP = 0.1;
/** The most seconds that one drawing may be after the last, for the camera to take it as motion and not as a jump. */
const LONGEST_STEP = 0.3;
const TO_SUN = new Vector3(0.45, 1, 0.8).normalize();

/** What to draw. */
export interface Shot {
  figures: Figure[];
  /** The one that the camera keeps to, if not all. */
  followed: Figure | undefined;
  time: number;
  /** Whether the figures are in their rest poses or near them, with arms that need room. */
  spread: boolean;
  /** Whether they are kept from travelling, so that the camera stands still. */
  held: boolean;
}

export class Viewer {
  readonly renderer = new WebGLRenderer({ antialias: true, alpha: true });
  readonly camera = new FollowCamera(this.renderer.domElement);
  /** In CSS pixels. */
  readonly size = new Vector2(1, 1);
  /** Called after each drawing, to put overlays in place. */
  onDrawn: () => void = () => undefined;

  private readonly scene = new Scene();
  private readonly floor = new Floor();
  private readonly sun = new DirectionalLight('#fff6e8', 2.3);
  private shot: Shot = { figures: [], followed: undefined, time: 0, spread: false, held: false };
  private drawn = { shot: this.shot, at: 0 };
  private request = 0;

  constructor() {
    this.renderer.shadowMap.enabled = true;
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.setScalar(1024);
    this.sun.shadow.radius = 2;
    this.scene.add(this.floor, this.sun, this.sun.target, new HemisphereLight('#e9f0ff', '#8a8d99', 1.9));
    this.camera.controls.addEventListener('change', () => this.redraw());
    this.renderer.domElement.addEventListener('webglcontextrestored', () => this.redraw());
  }

  resize(width: number, height: number): void {
    this.size.set(width, height);
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.camera.aspect = width / height;
    this.drawn = { shot: { ...this.shot, figures: [] }, at: 0 };
    this.draw();
  }

  show(shot: Shot): void {
    if (shot.figures !== this.shot.figures) {
      for (const figure of this.shot.figures) figure.removeFromParent();
      let x = 0;
      for (const figure of shot.figures) {
        const half = halfWidth(figure, shot.spread) + GAP / 2;
        figure.position.x = x + half;
        x += 2 * half;
        this.scene.add(figure);
      }
    }
    this.shot = shot;
    this.redraw();
  }

  redraw(): void {
    this.request ||= requestAnimationFrame(() => this.draw());
  }

  /** Where a point is in the view, in CSS pixels. It is nowhere if it is behind the camera. */
  project(point: Vector3 | undefined): Vector2 | undefined {
    const seen = point?.clone().project(this.camera);
    return seen && Math.abs(seen.z) <= 1
      ? new Vector2(1 + seen.x, 1 - seen.y).multiply(this.size).divideScalar(2)
      : undefined;
  }

  /** The point of a plane that is seen at a pixel. */
  unproject(pixel: Vector2, plane: Plane): Vector3 | null {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2((2 * pixel.x) / this.size.x - 1, 1 - (2 * pixel.y) / this.size.y), this.camera);
    return caster.ray.intersectPlane(plane, new Vector3());
  }

  private draw(): void {
    cancelAnimationFrame(this.request);
    this.request = 0;
    const { shot, drawn } = this;
    const { figures, followed, time, spread } = shot;
    for (const figure of figures) figure.seek(time, shot.held);

    const now = performance.now() / 1000;
    const isSame =
      figures.length === drawn.shot.figures.length &&
      figures.every((figure, index) => figure === drawn.shot.figures[index]);
    const isSmooth = isSame && time >= drawn.shot.time && time - drawn.shot.time < LONGEST_STEP;
    const seconds = isSmooth ? Math.min(now - drawn.at, LONGEST_STEP) : 0;
    this.drawn = { shot, at: now };
    if (this.camera.follow(boundsOf(followed ? [followed] : figures, spread), seconds)) this.redraw();

    this.light(boundsOf(figures, spread));
    this.floor.surround(this.camera.controls.target, Math.max(this.camera.distance * 1.5, 6));
    this.renderer.render(this.scene, this.camera);
    this.onDrawn();
  }

  /** Casts shadows over just the part of the floor that has figures. */
  private light(bounds: Box3): void {
    const radius = bounds.getSize(new Vector3()).length() / 2 + 1;
    bounds.getCenter(this.sun.target.position);
    this.sun.position.copy(this.sun.target.position).addScaledVector(TO_SUN, radius * 2);
    Object.assign(this.sun.shadow.camera, {
      left: -radius,
      right: radius,
      top: radius,
      bottom: -radius,
      far: radius * 5,
    });
    this.sun.shadow.camera.updateProjectionMatrix();
  }
}

/** The room that a figure needs to each side. One that moves mostly has its arms down. */
function halfWidth({ extent: { min, max } }: Figure, spread: boolean): number {
  const half = Math.max(-min.x, max.x);
  return spread || half > max.y ? half : Math.max(half * 0.62, max.y * 0.25);
}

function boundsOf(figures: Figure[], spread: boolean): Box3 {
  if (figures.length === 0) return new Box3(new Vector3(-1, 0, 0), new Vector3(1, 1.8, 0));
  const bounds = new Box3();
  for (const figure of figures) {
    const { min, max } = figure.extent;
    // A long body may turn any way about its hips.
    const half = Math.max(halfWidth(figure, spread), -min.z, max.z);
    const place = figure.place();
    bounds.expandByPoint(new Vector3(-half, 0, 0).add(place)).expandByPoint(new Vector3(half, max.y, 0).add(place));
  }
  return bounds;
}
