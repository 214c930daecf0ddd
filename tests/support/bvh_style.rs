//! Writes the sample walk as a BVH file, in the many ways that exporters do.

use std::path::{Path, PathBuf};

use ikbake::import::Source;
use ikbake::math::{Quat, Transform, Vec3};
use ikbake::rig::{Bone, JointId, Rig};
use ikbake::solve::{Poses, solve};
use ikbake_formats::bvh::{Axis, Bvh, Channel, Header, Joint};

use super::sample;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// Metres, if `None`.
    pub units_per_metre: Option<f32>,
    /// From glTF's axes to the file's.
    pub axes: Quat,
    /// Whether the zero pose keeps glTF's axes, so that only the root's keys turn it.
    pub turns_only_the_root: bool,
    pub positions_add: bool,
    pub six_channels: bool,
    /// Whether each bone lies along its own X, so that the zero pose is no body.
    pub bones_along_x: bool,
    /// Whether the zero pose has the legs apart, and the feet tilted with them.
    pub splayed: bool,
    pub calibration_frame: bool,
    /// The level of the floor, in metres.
    pub floor: f32,
}

pub fn walk() -> (Rig, Poses) {
    let source = Source::open(sample("moves.motn")).unwrap();
    let (clip, rig) = source.clip_named("walk").unwrap();
    (rig.clone(), solve(rig, &clip).unwrap())
}

/// The shown joints, depth first, each with its parent's place in that order.
fn depth_first(rig: &Rig) -> Vec<(JointId, Option<usize>)> {
    let children =
        |of: Option<JointId>| rig.shown_joints().filter(move |(_, parent)| *parent == of).map(|(joint, _)| joint);
    let (mut order, mut waiting): (Vec<_>, Vec<_>) = (Vec::new(), children(None).map(|joint| (joint, None)).collect());
    while let Some((joint, parent)) = waiting.pop() {
        waiting.extend(children(Some(joint)).map(|child| (child, Some(order.len()))));
        order.push((joint, parent));
    }
    order
}

impl Style {
    /// A joint's own axes when the figure is at rest, in glTF's space.
    fn frame(&self, rig: &Rig, joint: JointId) -> Quat {
        let (bone, quarter) = (rig.joints()[joint].role.unwrap(), std::f32::consts::FRAC_PI_2);
        let leg = matches!(bone, Bone::UpperLeg(_) | Bone::LowerLeg(_) | Bone::Foot(_) | Bone::Toes(_));
        let side = bone.side().map_or(0.0, |side| side.sign());
        match bone {
            _ if self.splayed && leg => Quat::from_euler_angles(0.0, 0.0, -0.35 * side),
            Bone::Foot(_) | Bone::Toes(_) if self.bones_along_x => Quat::from_euler_angles(0.0, -quarter, 0.0),
            _ if self.bones_along_x && leg => Quat::from_euler_angles(quarter, 0.0, -quarter),
            _ if self.bones_along_x => Quat::from_euler_angles(quarter, 0.0, quarter * (1.0 - side)),
            _ if self.turns_only_the_root => Quat::identity(),
            _ => self.axes.inverse(),
        }
    }

    pub fn text(&self) -> String {
        let (rig, poses) = walk();
        self.text_of(&rig, poses.timing().frames(), |joint, frame| poses.world(joint, frame))
    }

    /// Any motion of a rig, from each joint's world transform on each frame.
    pub fn text_of(&self, rig: &Rig, frames: usize, world: impl Fn(JointId, usize) -> Transform) -> String {
        let (order, scale) = (depth_first(rig), self.units_per_metre.unwrap_or(1.0));
        let offset = |&(joint, parent): &(JointId, Option<usize>)| match parent.map(|parent| order[parent].0) {
            Some(parent) => {
                self.frame(rig, parent).inverse() * (rig.rest_position(joint) - rig.rest_position(parent)) * scale
            }
            None => self.axes * rig.rest_position(joint) * scale,
        };
        let moves = |index: usize| index == 0 || self.six_channels;
        let joints = order.iter().enumerate().map(|(index, entry)| {
            let axes = if index % 2 == 0 { [Axis::Z, Axis::Y, Axis::X] } else { [Axis::X, Axis::Y, Axis::Z] };
            let positions = [Axis::X, Axis::Y, Axis::Z].map(Channel::Position).into_iter().filter(|_| moves(index));
            Joint {
                name: rig.joints()[entry.0].name.clone(),
                parent: entry.1,
                offset: offset(entry).into(),
                channels: positions.chain(axes.map(Channel::Rotation)).collect(),
                end_sites: Vec::new(),
            }
        });

        let mut values = Vec::new();
        for frame in self.calibration_frame.then_some(None).into_iter().chain((0..frames).map(Some)) {
            let placed = |joint: JointId| frame.map_or(rig.rest_world()[joint], |frame| world(joint, frame));
            let world = |joint| {
                self.axes * placed(joint).rotation * rig.rest_world()[joint].rotation.inverse() * self.frame(rig, joint)
            };
            for (index, entry @ &(joint, parent)) in order.iter().enumerate() {
                let travelled = self.axes * (placed(joint).translation.vector + Vec3::y() * self.floor) * scale;
                let position =
                    if index == 0 { travelled } else { offset(entry) } - offset(entry) * f32::from(self.positions_add);
                values.extend(position.iter().filter(|_| moves(index)));
                let local = parent.map_or(Quat::identity(), |parent| world(order[parent].0)).inverse() * world(joint);
                let precise = |turn: Quat| {
                    nalgebra::UnitQuaternion::new_normalize(turn.cast::<f64>().into_inner()).euler_angles()
                };
                let ((x, y, z), (back_x, back_y, back_z)) = (precise(local), precise(local.inverse()));
                values.extend(
                    if index % 2 == 0 { [z, y, x] } else { [-back_x, -back_y, -back_z] }
                        .map(|angle| angle.to_degrees() as f32),
                );
            }
        }
        let header = Header { joints: joints.collect(), declared_frames: 0, frame_time: 0.0333 };
        Bvh { header, values, dropped_last_row: false }.to_string()
    }

    pub fn save(&self, folder: &Path) -> PathBuf {
        std::fs::write(folder.join("walk.bvh"), self.text()).unwrap();
        folder.join("walk.bvh")
    }
}
