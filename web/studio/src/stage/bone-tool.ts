// Shows the joints of the figure at rest, and gives the one that is clicked to the current bone.

import type { JointSummary } from 'ikbake';
import type { Vector3 } from 'three';

import { skeletonOf } from '../scene/model.ts';
import { COLOURS } from '../scene/pen.ts';
import type { Viewer } from '../scene/viewer.ts';
import { assign, bone, boneOf, corrections, jointOf, mapped, rig } from '../state/bones.ts';
import { characters } from '../state/library.ts';
import { shown } from '../state/shown.ts';
import { words } from '../text.ts';
import { markAt, type Tool } from './tool.ts';

function marks(): { joint: JointSummary; point: Vector3 | undefined }[] {
  const figure = shown.value.find(({ role }) => role === 'rest')?.figure;
  if (!figure || !rig.value) return [];
  // A character's joints are its nodes. A source is shown on a model that only shares their names.
  const isCharacter = characters.value.some(({ path }) => path === mapped.value);
  const skeleton = new Set<unknown>(skeletonOf(figure.model));
  return rig.value.joints.flatMap((joint) => {
    const node = isCharacter ? joint.index : figure.model.names.indexOf(joint.name);
    // Cameras, lights and scenery are nodes too.
    return joint.bone || skeleton.has(figure.model.nodes[node]) ? { joint, point: figure.pointOf(node) } : [];
  });
}

export function boneTool(viewer: Viewer): Tool {
  return {
    draw(pen, pointer) {
      const all = marks();
      const points = new Map(all.map(({ joint, point }) => [joint.index, point]));
      for (const { joint, point } of all) pen.line(points.get(joint.parent ?? -1), point, COLOURS.plain, 1);
      const parts = all.map((mark) => ({ ...mark, part: boneOf(mark.joint) }));
      for (const { point } of parts.filter(({ part }) => !part)) pen.dot(point, COLOURS.plain, 2.5);
      for (const { point, part } of parts)
        if (part) pen.dot(point, part in corrections.value ? COLOURS.accent : COLOURS.good, 4);
      pen.ring(points.get(jointOf(bone.value ?? '')?.index ?? -1), COLOURS.accent, 9);

      const hovered = markAt(viewer, parts, pointer);
      pen.ring(hovered?.point, COLOURS.plain, 9);
      if (hovered)
        pen.label(hovered.point, hovered.part ? `${hovered.joint.name} · ${words(hovered.part)}` : hovered.joint.name);
      return hovered !== undefined;
    },

    press(pixel) {
      const joint = markAt(viewer, marks(), pixel)?.joint;
      if (!joint) return;
      if (bone.value) assign(joint);
      else bone.value = boneOf(joint) ?? null;
      return {};
    },
  };
}
