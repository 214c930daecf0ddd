// A checkered floor that fades out around whatever the camera looks at.

import {
  CanvasTexture,
  CustomBlending,
  Group,
  Mesh,
  MeshBasicMaterial,
  OneFactor,
  PlaneGeometry,
  RepeatWrapping,
  ShadowMaterial,
  SRGBColorSpace,
  type Vector3,
} from 'three';

/** Metres across two squares. */
const PERIOD = 1;
const PIXELS = 256;

function texture(paint: (context: CanvasRenderingContext2D) => void): CanvasTexture {
  const canvas = Object.assign(document.createElement('canvas'), { width: PIXELS, height: PIXELS });
  const context = canvas.getContext('2d');
  if (context) paint(context);
  return new CanvasTexture(canvas);
}

function checks(context: CanvasRenderingContext2D): void {
  const half = PIXELS / 2;
  context.fillStyle = '#565e70';
  context.fillRect(0, 0, PIXELS, PIXELS);
  context.fillStyle = '#4a5162';
  context.fillRect(0, 0, half, half);
  context.fillRect(half, half, half, half);
}

function fade(context: CanvasRenderingContext2D): void {
  const half = PIXELS / 2;
  const gradient = context.createRadialGradient(half, half, half / 5, half, half, half);
  gradient.addColorStop(0, '#fff');
  gradient.addColorStop(0.55, '#555');
  gradient.addColorStop(1, '#000');
  context.fillStyle = gradient;
  context.fillRect(0, 0, PIXELS, PIXELS);
}

export class Floor extends Group {
  private readonly squares = texture(checks);

  constructor() {
    super();
    Object.assign(this.squares, {
      wrapS: RepeatWrapping,
      wrapT: RepeatWrapping,
      colorSpace: SRGBColorSpace,
      anisotropy: 4,
    });
    const plane = new PlaneGeometry().rotateX(-Math.PI / 2);
    // Drawn first and with no depth, so that a foot which sinks is still seen.
    const under = { depthWrite: false, transparent: false, blending: CustomBlending, blendSrcAlpha: OneFactor };
    const squares = new Mesh(plane, new MeshBasicMaterial({ ...under, map: this.squares, alphaMap: texture(fade) }));
    const shadows = new Mesh(plane, new ShadowMaterial({ ...under, opacity: 0.32 }));
    squares.renderOrder = -2;
    shadows.renderOrder = -1;
    shadows.receiveShadow = true;
    this.add(squares, shadows);
  }

  /** Moves the visible part, while the squares keep their places in the world. */
  surround(centre: Vector3, width: number): void {
    this.position.set(centre.x, 0, centre.z);
    this.scale.setScalar(width);
    this.squares.repeat.setScalar(width / PERIOD);
    this.squares.offset.set((centre.x - width / 2) / PERIOD, (-centre.z - width / 2) / PERIOD);
  }
}
