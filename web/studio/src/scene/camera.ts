// An orbit camera that keeps moving figures in view.

import { Box3, MathUtils, PerspectiveCamera, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';

const FIELD_OF_VIEW = 30;
/** Seconds in which the camera makes up most of the way to figures that have moved. It hides their sway. */
const LAG = 0.25;

export class FollowCamera extends PerspectiveCamera {
  readonly controls: OrbitControls;
  /** The point that is followed. The orbit's own centre differs from it once the user pans. */
  private readonly centre = new Vector3();
  private readonly behind = new Vector3();
  /** The distance at which the figures just fit. The user's zoom is relative to it. */
  private fit = 1;

  constructor(element: HTMLElement) {
    super(FIELD_OF_VIEW);
    this.controls = new OrbitControls(this, element);
    this.controls.maxPolarAngle = Math.PI * 0.52;
    this.controls.minDistance = 0.1;
    this.reset(new Vector3(0, 0, 1));
  }

  get distance(): number {
    return this.controls.getDistance();
  }

  /** Undoes the user's orbit, pan and zoom, to look from a `direction`. */
  reset(direction: Vector3): void {
    this.controls.target.copy(this.centre);
    this.position.copy(this.centre).addScaledVector(direction, this.fit);
    this.controls.update();
  }

  /**
   * Frames `bounds`. `seconds` is how long they took to get there, or 0 for a jump, which the camera makes with them.
   * Returns whether the camera has yet to catch up.
   */
  follow(bounds: Box3, seconds: number): boolean {
    const goal = bounds.getCenter(new Vector3());
    if (seconds > 0) this.behind.subVectors(this.centre, goal).multiplyScalar(Math.exp(-seconds / LAG));
    const centre = goal.add(this.behind);

    const size = bounds.getSize(new Vector3());
    const across = Math.hypot(size.x, size.z * 0.6);
    const slope = Math.tan(MathUtils.degToRad(this.fov / 2));
    const wanted = Math.max(size.y * 0.74, (across * 0.56) / this.aspect) / slope + size.z / 4;
    const fit = seconds > 0 ? MathUtils.damp(this.fit, wanted, 1 / LAG, seconds) : wanted;

    const offset = this.position
      .clone()
      .sub(this.controls.target)
      .multiplyScalar(fit / this.fit);
    this.controls.target.add(centre).sub(this.centre);
    this.position.addVectors(this.controls.target, offset);
    this.centre.copy(centre);
    this.fit = fit;

    this.near = this.distance / 50;
    this.far = this.distance * 10 + fit * 10;
    this.updateProjectionMatrix();
    this.updateMatrixWorld();
    return this.behind.length() + Math.abs(fit - wanted) > fit / 1000;
  }
}
