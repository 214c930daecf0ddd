// The skeleton, goals and contacts of a figure that plays.

import type { Playback } from 'ikbake';
import { Vector3 } from 'three';

import type { Figure } from './figure.ts';
import { skeletonOf } from './model.ts';
import { COLOURS, type Pen } from './pen.ts';

export function drawSkeleton(pen: Pen, figure: Figure): void {
  const joints = new Map(skeletonOf(figure.model).map((node) => [node, node.getWorldPosition(new Vector3())]));
  for (const [node, point] of joints) {
    // A root that stays behind would trail a line to the hips.
    if (node.parent && node !== figure.hips) pen.line(joints.get(node.parent), point, COLOURS.plain, 1.25);
  }
  for (const point of joints.values()) pen.dot(point, COLOURS.plain, 2);
}

export function drawGoals(pen: Pen, figure: Figure, playback: Playback, time: number): void {
  for (const { points } of playback.goals) {
    const last = points.length / 3 - 1;
    const frame = Math.min(time * playback.frame_rate, last);
    const [before, after] = [Math.floor(frame), Math.ceil(frame)];
    pen.ring(
      figure.toStage(points, 3 * before).lerp(figure.toStage(points, 3 * after), frame - before),
      COLOURS.goal,
      6,
    );
  }
}

export function drawContacts(pen: Pen, figure: Figure, playback: Playback, time: number): void {
  const frame = Math.round(Math.min(time, playback.seconds) * playback.frame_rate);
  for (const { node, start, end } of playback.contacts) {
    if (start <= frame && frame < end) pen.dot(figure.pointOf(node), COLOURS.good, 4.5);
  }
}
