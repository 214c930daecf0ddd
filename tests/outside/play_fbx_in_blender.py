"""Imports each FBX file with Blender's Python importer, plays a take, and writes to RESULT, as JSON,
where each bone is at 24 times a second, in metres and glTF's axes, and each shape key's weight.

    python play_fbx_in_blender.py RESULT TAKE FILE...
"""

import json
import sys
from pathlib import Path

import bpy

RATE = 24
Samples = dict[str, list[list[float]]]


def choose(take: str) -> float:
    """Makes the take's actions the active ones, and returns its last frame.
    The importer calls them OWNER|TAKE or OWNER|TAKE|LAYER."""
    end = 0.0
    for owner in [*bpy.data.objects, *bpy.data.shape_keys]:
        if owner.animation_data:
            owner.animation_data.action = None
        for action in bpy.data.actions:
            if action.name.split("|")[:2] == [owner.name, take]:
                owner.animation_data_create().action = action
                owner.animation_data.action_slot = action.slots[0]
                end = max(end, action.frame_range[1])
    return end


def disconnect_bones() -> None:
    """Blender ignores the translation of a bone that the importer joined to its parent."""
    for armature in [thing for thing in bpy.data.objects if thing.type == "ARMATURE"]:
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        for bone in armature.data.edit_bones:
            bone.use_connect = False
        bpy.ops.object.mode_set(mode="OBJECT")


def play(file: str, take: str) -> dict[str, Samples]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=file, anim_offset=0)
    disconnect_bones()
    scene = bpy.context.scene
    frames_per_sample = scene.render.fps / scene.render.fps_base / RATE
    places: Samples = {}
    weights: Samples = {}
    for sample in range(int(choose(take) / frames_per_sample + 1e-3) + 1):
        frame, subframe = divmod(sample * frames_per_sample, 1)
        scene.frame_set(int(frame), subframe=subframe)
        for armature in (thing for thing in scene.objects if thing.type == "ARMATURE"):
            for bone in armature.pose.bones:
                x, y, z = armature.matrix_world @ bone.head
                places.setdefault(bone.name, []).append([x, z, -y])
        for thing in scene.objects:
            if thing.type == "MESH" and thing.data.shape_keys:
                keys = thing.data.shape_keys.key_blocks[1:]
                weights.setdefault(thing.name, []).append([key.value for key in keys])
    return {"places": places, "weights": weights}


result, wanted, *files = sys.argv[1:]
Path(result).write_text(json.dumps([play(file, wanted) for file in files]))
