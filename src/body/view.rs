//! Solved poses seen as a body: in figure space, with each rotation as a turn from the reference pose.

use super::blob::Blob;
use super::humanoid::{Humanoid, Limb};
use super::shape::Shape;
use super::sole::{FootPose, FootTrack};
use crate::math::{Block, Frames, Lanes, Placed, Quat, Transform, Vec3, Wide, reflected, splat, transform};
use crate::parallel;
use crate::rig::{JointId, Side};
use crate::solve::Poses;

/// What a view needs to know of a body.
pub(crate) trait Figure: Sync {
    /// From figure space to its rig's world.
    fn axes(&self) -> Quat;
    /// A joint's rotation in the reference pose.
    fn reference_rotation(&self, joint: JointId) -> Quat;
    /// The X of the plane between its left and its right.
    fn midline(&self) -> f32;
}

impl Figure for Humanoid {
    fn axes(&self) -> Quat {
        self.map.axes
    }

    fn reference_rotation(&self, joint: JointId) -> Quat {
        self.reference_rotation(joint)
    }

    fn midline(&self) -> f32 {
        self.between(&self.legs).x
    }
}

/// Reads the poses of a body, block by block. Joints are those of the body's own skeleton.
#[derive(Debug)]
pub(crate) struct View<'a, B = Humanoid> {
    pub body: &'a B,
    pub poses: &'a Poses,
    pub seen: Seen<'a>,
}

impl<B> Clone for View<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for View<'_, B> {}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Seen<'a> {
    /// The poses are of the body's own skeleton.
    Directly,
    /// The same in a mirror. This has the opposite of each joint.
    Mirrored(&'a [JointId]),
    /// They are of a rig in figure space. This has its joint for each of the skeleton's.
    Through(&'a [JointId]),
}

impl<B: Figure> View<'_, B> {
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
            Seen::Mirrored(opposites) => (opposites[joint], opposites[joint]),
            Seen::Through(joints) => (joint, joints[joint]),
        }
    }

    #[inline(always)]
    fn axes(&self) -> Option<Quat<Wide>> {
        let turned = !matches!(self.seen, Seen::Through(_)) && self.body.axes().imag() != Vec3::zeros();
        turned.then(|| splat(self.body.axes().inverse()))
    }

    /// A joint's turn from its reference pose.
    pub fn turn(&self, joint: JointId, block: usize) -> Quat<Wide> {
        let (joint, posed) = self.resolve(joint);
        self.in_figure_space(posed, splat(self.body.reference_rotation(joint).inverse()), block)
    }

    /// What a joint's turn makes of a `rotation`, block by block.
    pub fn turning(&self, joint: JointId, rotation: Quat) -> impl Fn(usize) -> Quat<Wide> + Sync {
        let (joint, posed) = self.resolve(joint);
        let after = splat(self.body.reference_rotation(joint).inverse() * self.mirrored(rotation));
        move |block| self.in_figure_space(posed, after, block)
    }

    #[inline(always)]
    fn in_figure_space(&self, posed: JointId, after: Quat<Wide>, block: usize) -> Quat<Wide> {
        let rotation = self.poses.block(block)[posed].rotation * after;
        self.mirrored(self.axes().map_or(rotation, |axes| axes * rotation))
    }

    #[inline(always)]
    fn mirrored<T: Lanes>(&self, rotation: Quat<T>) -> Quat<T> {
        if let Seen::Mirrored(_) = self.seen { reflected(rotation, Vec3::new(-1.0, 1.0, 1.0)) } else { rotation }
    }

    #[inline(always)]
    pub fn position(&self, joint: JointId, block: usize) -> Vec3<Wide> {
        let position = self.poses.block(block)[self.resolve(joint).1].position();
        if let Seen::Through(_) = self.seen { position } else { self.point_in_figure_space(position) }
    }

    fn point_in_figure_space(&self, point: Vec3<Wide>) -> Vec3<Wide> {
        let mut point = self.axes().map_or(point, |axes| axes * point);
        if let Seen::Mirrored(_) = self.seen {
            point.x = splat::<Wide>(2.0 * self.body.midline()) - point.x;
        }
        point
    }

    pub fn joint(&self, joint: JointId, block: usize) -> Transform<Wide> {
        transform(self.position(joint, block), self.turn(joint, block))
    }
}

impl<'a> View<'a> {
    /// Halfway between the hip joints.
    pub fn hips(&self, block: usize) -> Vec3<Wide> {
        (self.position(self.body.legs[0].upper, block) + self.position(self.body.legs[1].upper, block))
            * splat::<Wide>(0.5)
    }

    /// A limb's wrist or ankle, where its own bones put it.
    pub fn tip(&self, limb: &Limb, block: usize) -> Vec3<Wide> {
        if limb.has_end() {
            return self.position(limb.end, block);
        }
        self.joint(limb.lower, block).place(splat(self.body.offset_from(limb.lower, limb.tip)))
    }

    pub fn foot(&self, side: Side, block: usize) -> FootPose {
        let leg = &self.body.legs[side as usize];
        FootPose {
            ankle: self.tip(leg, block),
            turns: [leg.end, self.body.toes(side), leg.lower].map(|joint| self.turn(joint, block)),
        }
    }

    pub fn foot_track(&self, side: Side) -> FootTrack<'a> {
        let (body, leg) = (self.body, &self.body.legs[side as usize]);
        let ball = match body.to_reference[leg.end] * (body.at_rest(body.toes(side)) - leg.tip) {
            // A foot with no toe joint still rolls over its ball.
            ball if leg.has_end() && ball.z < 0.02 * body.size => {
                Vec3::new(0.0, body.floor() - leg.tip.y, 0.12 * body.size)
            }
            ball => ball,
        };
        let poses = parallel::blocks(self.frames(), self.poses.timing().blocks(), |block| self.foot(side, block));
        FootTrack {
            sole: &body.shape.soles[side as usize],
            poses,
            ball,
            has_ankle: leg.has_end(),
            floor: body.floor(),
            size: body.size,
        }
    }

    pub fn centre(&self, blob: &Blob, block: usize) -> Vec3<Wide> {
        self.joint(blob.joint, block).place(splat(blob.centre))
    }

    /// The height of the lowest thing that the body can sit, kneel or lie on.
    pub fn lowest_support(&self, block: usize) -> Wide {
        let Shape { pelvis, chest, knees, .. } = &self.body.shape;
        let [pelvis, chest] = [pelvis, chest].map(|blob| blob.lowest(&self.joint(blob.joint, block)));
        // Knees are balls around their joints.
        let [left, right] = knees.each_ref().map(|knee| self.position(knee.joint, block).y - splat(knee.radii.y));
        pelvis.at_most(chest).at_most(left).at_most(right)
    }
}
