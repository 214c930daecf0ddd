//! Where the target's hips go: along the source's path, and onto the floor when it sits or lies.

use super::Draft;
use super::motion::is_shallow;
use crate::math::{Lanes, Vec3, Wide, about, smoothstep, splat, unit_or};
use crate::rig::{Bone, Side};

/// How wrong the thickness of a source with no mesh may be, in metres on a standard leg.
const THICKNESS_DOUBT: f32 = 0.05;
/// The most that the upper body is raised to keep the head out of the ground, in radians.
const MOST_LIFT: f32 = 0.8;

impl Draft<'_> {
    /// Scales the source's path by leg length. Height counts from the ankles, which differ more than legs do.
    pub(super) fn follow_source(&mut self) {
        let (source, view) = (self.motion.view(), self.preferred());
        let origin = |body: &super::Humanoid| {
            let (middle, ankles) = (body.between(&body.legs), (body.legs[0].tip.y + body.legs[1].tip.y) / 2.0);
            splat::<Vec3<Wide>>(Vec3::new(middle.x, ankles, middle.z))
        };
        let (from, mut to, ratio) = (origin(source.body), origin(self.body), self.body.size / source.body.size);
        // A leg with no ankle ends at the floor, so it spans what the other's leg and foot do.
        let foot_height = |body: &super::Humanoid| body.legs[0].length - body.leg_length();
        if !self.body.legs[0].has_end() || !source.body.legs[0].has_end() {
            to.y += splat(foot_height(self.body) - foot_height(source.body) * ratio);
        }
        self.shift = view.each(|block| to + (source.hips(block) - from) * splat::<Wide>(ratio) - view.hips(block));
    }

    /// Where the source sits, kneels or lies on the ground, rests the target's own shape on it.
    pub(super) fn rest_on_ground(&mut self) {
        let (motion, source, view, body) = (self.motion, self.motion.view(), self.preferred(), self.body);
        let clearances = view.each(|block| motion.over_ground(source.lowest_support(block), block));
        let grounded = view
            .each(|block| smoothstep(0.22, 0.07, clearances.blocks()[block]) * is_shallow(clearances.blocks()[block]));
        let mut rises = view.each(|block| {
            let clearance = clearances.blocks()[block];
            let wanted = motion.ground(block) + (clearance - splat(THICKNESS_DOUBT)).at_least(Wide::ZERO);
            let lowest = view.lowest_support(block) + self.shift.blocks()[block].y - splat(body.floor());
            let sunk = (motion.ground(block) * splat(body.size) - lowest) * is_shallow(clearance);
            ((wanted * splat(body.size) - lowest) * grounded.blocks()[block]).at_least(sunk)
        });
        if rises.iter().any(|rise| rise != 0.0) {
            motion.timeline.envelope(&mut rises, 0.04);
        }
        self.shift.blocks_mut().iter_mut().zip(rises.blocks()).for_each(|(shift, rise)| shift.y += *rise);
        self.grounded = grounded;
    }

    /// Raises the upper body from the hips wherever a large head would be in the ground. Returns whether it did.
    pub(super) fn lift_head(&mut self) -> bool {
        let (motion, view, body, head) = (self.motion, self.preferred(), self.body, self.body.shape.head);
        let (source, upward) = (motion.view(), splat::<Vec3<Wide>>(Vec3::y()));
        let depths = view.each(|block| {
            let level = motion.ground(block) * splat(body.size) + splat(body.floor());
            (level - head.lowest(&view.joint(head.joint, block)) - self.shift.blocks()[block].y).at_least(Wide::ZERO)
        });
        if !depths.any_above(0.0) {
            return false;
        }
        let lifts = view.each(|block| {
            let shallow = is_shallow(motion.over_ground(source.centre(&source.body.shape.head, block).y, block));
            let arm = view.centre(&head, block) - view.position(body.torso[body.torso.len().min(2) - 1], block);
            let angle =
                (depths.blocks()[block] * shallow).arc_tangent(arm.xz().norm().at_least(splat(0.3 * body.size)));
            about(unit_or(arm.cross(&upward), splat(Vec3::x())), angle.at_most(splat(MOST_LIFT)))
        });
        let raised = body.torso[1..].iter().chain(&body.neck).copied().chain(body.bone(Bone::Head));
        let shoulders = Side::BOTH.into_iter().filter_map(|side| body.bone(Bone::Shoulder(side)));
        for joint in raised.chain(shoulders).filter(|&joint| !body.rig.carries(joint, body.legs[0].upper)) {
            self.turns.turn(joint, &lifts);
        }
        true
    }
}
