// Drags the posed figure's hands and feet, and leads it over the floor.

import { Plane, Vector3, type Vector2 } from 'three';

import type { Figure } from '../scene/figure.ts';
import { COLOURS } from '../scene/pen.ts';
import type { Viewer } from '../scene/viewer.ts';
import { destination, leadsByPointer } from '../state/lead.ts';
import { handles, reach } from '../state/pose.ts';
import { leading } from '../state/shown.ts';
import { words } from '../text.ts';
import { markAt, type Drag, type Tool } from './tool.ts';

const FLOOR = new Plane(new Vector3(0, 1, 0));

function marks(): { node: number; name: string; point: Vector3 | undefined }[] {
  return handles.value.map((handle) => ({ ...handle, point: leading.value?.figure?.pointOf(handle.node) }));
}

export function poseTool(viewer: Viewer): Tool {
  /** The handle that is held, and where the pointer wants it. */
  let held: { node: number; goal: Vector3 } | null = null;

  function dragHandle(figure: Figure, node: number, start: Vector3): Drag {
    const plane = new Plane().setFromNormalAndCoplanarPoint(viewer.camera.getWorldDirection(new Vector3()), start);
    let solving: Promise<void> | null = null;
    // The pointer moves more often than it can be solved for, so only its latest place is.
    const follow = async (): Promise<void> => {
      for (let solved: Vector3 | null = null; held && held.goal !== solved;) {
        solved = held.goal;
        await reach(node, figure.toFile(solved), false);
      }
      solving = null;
    };
    return {
      move(pixel) {
        held = { node, goal: viewer.unproject(pixel, plane) ?? start };
        solving ??= follow();
      },
      release() {
        if (held) void reach(node, figure.toFile(held.goal), true);
        held = null;
      },
    };
  }

  function lead(figure: Figure, pixel: Vector2): Drag {
    const move = (to: Vector2): void => {
      // Near the horizon, a pixel is any distance away.
      const way = viewer.unproject(to, FLOOR)?.sub(figure.place()).clampLength(0, viewer.camera.distance);
      if (way) destination.value = figure.toFile(way.add(figure.place()));
    };
    move(pixel);
    return { move };
  }

  return {
    draw(pen, pointer) {
      const figure = leading.value?.figure;
      const all = marks();
      for (const { point } of all) pen.dot(point, COLOURS.accent, 5.5);
      if (destination.value) pen.ring(figure?.toStage(destination.value), COLOURS.goal, 8);
      if (held) {
        pen.line(figure?.pointOf(held.node), held.goal, COLOURS.goal);
        pen.ring(held.goal, COLOURS.goal, 8);
        return true;
      }
      const hovered = markAt(viewer, all, pointer);
      pen.ring(hovered?.point, COLOURS.plain, 10);
      if (hovered) pen.label(hovered.point, words(hovered.name));
      return hovered !== undefined;
    },

    press(pixel) {
      const figure = leading.value?.figure;
      const handle = markAt(viewer, marks(), pixel);
      if (figure && handle?.point) return dragHandle(figure, handle.node, handle.point);
      return figure && leadsByPointer.value ? lead(figure, pixel) : undefined;
    },
  };
}
