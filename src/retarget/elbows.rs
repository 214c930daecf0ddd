//! Keeping arms out of a body that is wider than the source's.
//!
//! The whole arm swings out from the shoulder, so the elbow keeps its bend.

use simba::simd::{SimdPartialOrd, SimdValue};

use super::Draft;
use crate::body::blob::{PlacedBlob, Vicinity};
use crate::body::shape::Shape;
use crate::body::view::View;
use crate::math::{Frames, Lanes, Quat, Transform, Vec3, Wide, arc, blend, normalized, splat};
use crate::parallel;
use crate::rig::Side;

/// The farthest that an arm swings out. Past it, the pose would no longer be the clip's.
const MOST_SWING: f32 = 32f32.to_radians();
/// The share of the swing that the hand turns with, so that it stays nearer to the way the source's points.
const HAND_SHARE: f32 = 0.7;
const EASE_SECONDS: f32 = 0.1;

/// The elbow, the middle of the forearm and the palm.
fn probes(view: &View, side: usize, block: usize) -> [Vec3<Wide>; 3] {
    let arm = &view.body.arms[side];
    let wrist = view.tip(arm, block);
    let elbow = if arm.is_hinged() { view.position(arm.lower, block) } else { wrist };
    [elbow, (elbow + wrist) * splat::<Wide>(0.5), view.centre(&view.body.shape.hands[side], block)]
}

/// How thick the arm is at each of its [`probes`].
fn probe_radii(shape: &Shape, side: usize) -> [f32; 3] {
    [shape.forearm_radii[side], shape.forearm_radii[side], shape.hands[side].radii.x]
}

/// A part of the body on one block.
struct Part {
    joint: Transform<Wide>,
    placed: PlacedBlob,
}

impl Draft<'_> {
    /// Swings each arm until it is in the torso, head and thighs no deeper than the source's is.
    /// Returns the swings, which [`Draft::preferred`] does not show.
    pub(super) fn clear_body(&mut self) -> [Option<Frames<Quat<Wide>>>; 2] {
        let (view, shape) = (self.preferred(), &self.body.shape);
        let blobs = shape.touchable();
        let vicinities = [0, 1].map(|side| blobs.map(|blob| probe_radii(shape, side).map(|it| blob.vicinity(it))));
        let needed = parallel::blocks(self.timing.frames(), self.timing.blocks(), |block| {
            let parts = blobs.each_ref().map(|blob| {
                let joint = view.joint(blob.joint, block);
                Part { placed: blob.placed(&joint), joint }
            });
            [0, 1].map(|side| self.swing_clear(side, block, &parts, &vicinities[side]))
        });
        let swings = parallel::sides(self.timing.frames(), |side| {
            let is_in = needed.iter().any(|swings| swings[side] != Vec3::zeros());
            is_in.then(|| self.eased(&view.each(|block| needed[block][side])))
        });
        for (side, swings) in Side::BOTH.into_iter().zip(&swings) {
            swings.iter().for_each(|swings| self.swing_arm(side, swings, HAND_SHARE));
        }
        swings
    }

    /// Smooth swings, from those that [`Self::swing_clear`] asks for.
    fn eased(&self, swings: &Frames<Vec3<Wide>>) -> Frames<Quat<Wide>> {
        let ways = self.timeline.blur_points(swings, 2.0 * EASE_SECONDS);
        // Smoothing alone would cut the peaks, which are where the arm is deepest in.
        let mut sizes = Frames::from_blocks(swings.len(), |block| swings.blocks()[block].norm());
        self.timeline.envelope(&mut sizes, EASE_SECONDS);
        let most = splat((MOST_SWING / 2.0).tan());
        Frames::from_blocks(swings.len(), |block| {
            let (way, size) = (ways.blocks()[block], sizes.blocks()[block].at_most(most));
            let steady = way * (size / way.norm().at_least(size * splat(0.3) + splat(1e-9)));
            normalized(nalgebra::Quaternion::from_parts(Wide::ONE, steady))
        })
    }

    /// The swing that frees one arm, as its axis times the tangent of half its angle.
    fn swing_clear(&self, side: usize, block: usize, parts: &[Part; 5], near: &[[Vicinity; 3]; 5]) -> Vec3<Wide> {
        let (view, source) = (self.preferred(), self.motion.view());
        let (own, shoulder) = (probes(&view, side, block), view.position(self.body.arms[side].upper, block));
        let (mut swing, mut points, mut theirs) = (None::<Quat<Wide>>, own, None);
        for (part, Part { joint, placed }) in parts.iter().enumerate() {
            for probe in 0..points.len() {
                let point = points[probe];
                if !near[part][probe].holds(placed, point) {
                    continue;
                }
                let (blob, radius) = (self.body.shape.touchable()[part], probe_radii(&self.body.shape, side)[probe]);
                let (gap, normal) = blob.gap(joint, point, blob.to_unit(joint, point));
                if !gap.simd_lt(splat(radius)).0.any() {
                    continue;
                }
                let their_point = theirs.get_or_insert_with(|| probes(&source, side, block))[probe];
                let their_depth =
                    depth_in(&source, part, their_point, probe_radii(&source.body.shape, side)[probe], block);
                let allowed = their_depth * splat(self.body.size / source.body.size);
                let depth = (Wide::splat(radius) - gap - allowed).at_least(Wide::ZERO);
                let further = arc(point - shoulder, point + normal * depth - shoulder);
                let whole = *swing.insert(swing.map_or(further, |swing| further * swing));
                points = own.map(|point| shoulder + whole * (point - shoulder));
            }
        }
        swing.map_or(Vec3::zeros(), |swing| swing.imag() / swing.w.at_least(splat(0.5)))
    }

    /// Turns an arm about its shoulder. The hand and its fingers take a share of the turn.
    pub(super) fn swing_arm(&mut self, side: Side, swings: &Frames<Quat<Wide>>, hand_share: f32) {
        let arm = &self.body.arms[side as usize];
        let of_hand = Frames::from_blocks(swings.len(), |block| {
            blend(Quat::identity(), swings.blocks()[block], splat(hand_share))
        });
        for &joint in &self.target.arm_joints[side as usize] {
            let in_hand = arm.has_end() && joint != arm.upper && joint != arm.lower;
            self.turns.turn(joint, if in_hand { &of_hand } else { swings });
        }
    }
}

/// How deep a ball is in one of the parts that can be touched.
fn depth_in(view: &View, part: usize, centre: Vec3<Wide>, radius: f32, block: usize) -> Wide {
    let blob = view.body.shape.touchable()[part];
    let joint = view.joint(blob.joint, block);
    (Wide::splat(radius) - blob.gap(&joint, centre, blob.to_unit(&joint, centre)).0).at_least(Wide::ZERO)
}
