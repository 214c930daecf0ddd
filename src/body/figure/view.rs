//! Solved poses seen as a body: in figure space, with each rotation as a turn from the reference pose.

use super::{Figure, FigureLimb};
use crate::math::{Block, Frames, Lanes, Placed, Quat, Transform, Vec3, Wide, reflected, splat, transform};
use crate::rig::JointId;
use crate::solve::Poses;

/// Reads the poses of a body, block by block. Joints are those of the body's own skeleton.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BodyView<'a> {
    pub figure: &'a Figure,
    pub poses: &'a Poses,
    pub seen: Seen<'a>,
    pub moved: Option<Moved<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Seen<'a> {
    /// The poses are of the body's own skeleton.
    Directly,
    /// The same in a mirror.
    Mirrored,
    /// They are of a rig in figure space. This has its joint for each of the skeleton's.
    Through(&'a [JointId]),
}

/// Rigid moves of groups of joints, laid over poses.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Moved<'a> {
    /// The group of each joint.
    pub groups: &'a [usize],
    pub group_count: usize,
    /// Block by block, then group by group.
    pub moves: &'a [Transform<Wide>],
}

impl<'a> BodyView<'a> {
    pub fn new(figure: &'a Figure, poses: &'a Poses, seen: Seen<'a>) -> Self {
        Self { figure, poses, seen, moved: None }
    }

    pub fn frames(&self) -> usize {
        self.poses.timing().frames()
    }

    /// A value for each frame, from one for each block.
    pub fn each<V: Block>(&self, block: impl Fn(usize) -> V + Sync) -> Frames<V> {
        Frames::from_blocks(self.frames(), block)
    }

    /// The joint that is read for `joint`, as an index of the skeleton and of the poses.
    #[inline(always)]
    pub fn resolve(&self, joint: JointId) -> (JointId, JointId) {
        match self.seen {
            Seen::Directly => (joint, joint),
            Seen::Mirrored => (self.figure.opposites[joint], self.figure.opposites[joint]),
            Seen::Through(joints) => (joint, joints[joint]),
        }
    }

    /// Whether the clip turns a joint.
    pub fn drives(&self, joint: JointId) -> bool {
        self.poses.driven()[self.resolve(joint).1].rotation
    }

    #[inline(always)]
    fn axes(&self) -> Option<Quat<Wide>> {
        let turned = !matches!(self.seen, Seen::Through(_)) && self.figure.axes.imag() != Vec3::zeros();
        turned.then(|| splat(self.figure.axes.inverse()))
    }

    #[inline(always)]
    pub fn move_of(&self, joint: JointId, block: usize) -> Option<&Transform<Wide>> {
        self.moved.as_ref().map(|moved| &moved.moves[block * moved.group_count + moved.groups[joint]])
    }

    /// A joint's turn from its reference pose.
    #[inline(always)]
    pub fn turn(&self, joint: JointId, block: usize) -> Quat<Wide> {
        let (own, posed) = self.resolve(joint);
        let turn = self.in_figure_space(posed, splat(self.figure.reference[own].inverse()), block);
        self.move_of(joint, block).map_or(turn, |moved| moved.rotation * turn)
    }

    /// What a joint's turn makes of a `rotation`, block by block. Moves are left out.
    pub fn turning(&self, joint: JointId, rotation: Quat) -> impl Fn(usize) -> Quat<Wide> + Sync {
        let (joint, posed) = self.resolve(joint);
        let after = splat(self.figure.reference[joint].inverse() * self.mirrored(rotation));
        move |block| self.in_figure_space(posed, after, block)
    }

    #[inline(always)]
    fn in_figure_space(&self, posed: JointId, after: Quat<Wide>, block: usize) -> Quat<Wide> {
        let rotation = self.poses.block(block)[posed].rotation * after;
        self.mirrored(self.axes().map_or(rotation, |axes| axes * rotation))
    }

    #[inline(always)]
    fn mirrored<T: Lanes>(&self, rotation: Quat<T>) -> Quat<T> {
        if let Seen::Mirrored = self.seen { reflected(rotation, Vec3::new(-1.0, 1.0, 1.0)) } else { rotation }
    }

    #[inline(always)]
    pub fn position(&self, joint: JointId, block: usize) -> Vec3<Wide> {
        let mut position = self.poses.block(block)[self.resolve(joint).1].position();
        if let Some(axes) = self.axes() {
            position = axes * position;
        }
        if let Seen::Mirrored = self.seen {
            position.x = splat::<Wide>(2.0 * self.figure.centre_at_rest.x) - position.x;
        }
        self.move_of(joint, block).map_or(position, |moved| moved.place(position))
    }

    pub fn joint(&self, joint: JointId, block: usize) -> Transform<Wide> {
        transform(self.position(joint, block), self.turn(joint, block))
    }

    /// A joint's rotation in the frame of one `above` it. It is only good for comparing with itself on another block.
    pub fn bend(&self, joint: JointId, above: JointId, block: usize) -> Quat<Wide> {
        let world = self.poses.block(block);
        world[self.resolve(above).1].rotation.inverse() * world[self.resolve(joint).1].rotation
    }

    /// The middle of the hips.
    pub fn centre(&self, block: usize) -> Vec3<Wide> {
        let joints = &self.figure.centre;
        let sum = joints.iter().map(|&joint| self.position(joint, block)).sum::<Vec3<Wide>>();
        sum * splat::<Wide>(1.0 / joints.len() as f32)
    }

    /// A limb's wrist or ankle.
    pub fn tip(&self, limb: &FigureLimb, block: usize) -> Vec3<Wide> {
        match limb.end {
            Some(end) => self.position(end, block),
            None => self.joint(limb.last_link(), block).place(splat(limb.tip)),
        }
    }
}
