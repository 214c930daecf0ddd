// What the pointer does on the stage, apart from turning the camera.

import type { Vector2, Vector3 } from 'three';

import type { Pen } from '../scene/pen.ts';
import type { Viewer } from '../scene/viewer.ts';

/** Pixels within which the pointer is on a joint. */
const REACH = 14;

export interface Drag {
  move?: (pixel: Vector2) => void;
  release?: () => void;
}

export interface Tool {
  /** Draws its marks. Returns whether the pointer, if it is over the view, is on one. */
  draw: (pen: Pen, pointer: Vector2 | null) => boolean;
  /** Takes a press, or returns nothing to leave it to the camera. */
  press: (pixel: Vector2) => Drag | undefined;
}

/** The mark that the pointer is on. */
export function markAt<Mark extends { point: Vector3 | undefined }>(
  viewer: Viewer,
  marks: Mark[],
  pixel: Vector2 | null,
): Mark | undefined {
  let [nearest, least]: [Mark | undefined, number] = [undefined, REACH];
  for (const mark of marks) {
    const distance = (pixel && viewer.project(mark.point)?.distanceTo(pixel)) ?? Infinity;
    // Of joints in one place, the last is the deepest, which is the one that bends the mesh.
    if (distance <= least + 0.01) [nearest, least] = [mark, distance];
  }
  return nearest;
}
