//! Legs of one bone. They cannot bend, so they swing to hold their feet still, and the body rides on them.

use simba::simd::{SimdComplexField, SimdRealField, SimdValue};

use super::Draft;
use super::terrain::Terrain;
use crate::body::sole::FootPose;
use crate::math::{Frames, Lanes, Vec3, Wide, arc, smoothstep, splat};
use crate::rig::Side;

/// Swinging a leg also rolls its sole, which moves the point that touches. Each round takes out most of that.
const ROUNDS: usize = 4;
/// The farthest that a foot is put out from under its hip, as a share of the leg.
const WIDEST_STRIDE: f32 = 0.85;
/// The time over which the body eases up onto a step.
const RISE_SECONDS: f32 = 0.05;

impl Draft<'_> {
    pub(super) fn stand_on_stiff_legs(&mut self) {
        for side in Side::BOTH.into_iter().filter(|&side| !self.body.legs[side as usize].is_hinged()) {
            (0..ROUNDS).for_each(|_| self.swing_to_hold(side));
        }
        let (body, feet) = (self.body, Side::BOTH.map(|side| self.stiff_foot(side)));
        // The lower foot keeps the source's height.
        let rises = Frames::from_blocks(self.timing.frames(), |block| {
            let [left, right] = [0, 1].map(|side| {
                let source = &self.motion.feet[side];
                let (clearance, ground) = (source.clearance.blocks()[block], source.ground.blocks()[block]);
                let on_floor = source.planted.blocks()[block] * smoothstep(0.1, 0.06, (clearance - ground).simd_abs());
                let wanted = ground + (clearance - ground).at_least(Wide::ZERO) * (Wide::ONE - on_floor);
                (wanted * splat(body.size) + splat(body.floor()), body.shape.soles[side].lowest(&feet[side][block]))
            });
            let rise = left.0.at_most(right.0) - left.1.at_most(right.1);
            // Seated or lying, the body only rises.
            rise.at_least(rise * (Wide::ONE - self.grounded.blocks()[block]))
        });
        self.shift.update(|block, shift| shift.y += rises.blocks()[block]);
    }

    /// Raises or lowers the body until its lower foot is as far over the ground as it was over the floor.
    pub(super) fn ride_terrain(&mut self, terrain: &Terrain) {
        let (body, on_floor) = (self.body, Side::BOTH.map(|side| self.stiff_foot(side)));
        let clearance =
            |side: usize, block: usize| body.shape.soles[side].lowest(&on_floor[side][block]) - splat(body.floor());
        self.follow_terrain(terrain, None);
        let gaps = Side::BOTH.map(|side| {
            let poses = self.stiff_foot(side);
            terrain.gaps(&body.shape.soles[side as usize], 0.0, |block| poses[block], |_| true)
        });
        let mut rises = Frames::from_blocks(self.timing.frames(), |block| {
            clearance(0, block).at_most(clearance(1, block)) - gaps[0].blocks()[block].at_most(gaps[1].blocks()[block])
        });
        self.timeline.envelope(&mut rises, RISE_SECONDS);
        self.shift.update(|block, shift| shift.y += rises.blocks()[block]);
    }

    /// Where a foot is now, block by block.
    fn stiff_foot(&self, side: Side) -> Vec<FootPose> {
        let (view, leg) = (self.preferred(), &self.body.legs[side as usize]);
        let span = splat::<Vec3<Wide>>(self.body.offset_from(leg.upper, leg.tip));
        let poses = self.shift.blocks().iter().enumerate().map(|(block, shift)| {
            let turn = self.turns.of(leg.upper, block);
            let pose = match leg.is_hinged() {
                true => view.foot(side, block),
                false => FootPose { ankle: view.position(leg.upper, block) + turn * span, turns: [turn; 3] },
            };
            FootPose { ankle: pose.ankle + shift, ..pose }
        });
        poses.collect()
    }

    fn swing_to_hold(&mut self, side: Side) {
        let (leg, grounded) = (&self.body.legs[side as usize], &self.grounded);
        let offsets = self.holding_offsets(side, &self.stiff_foot(side), |_, _| 0.0);
        let span = self.body.offset_from(leg.upper, leg.tip);
        let length = Wide::splat(span.norm());
        self.turns.change(leg.upper, |_, block, turn| {
            let now = turn * splat::<Vec3<Wide>>(span);
            let standing = smoothstep(0.2, 0.45, -now.y / length) * (Wide::ONE - grounded.blocks()[block]);
            let level = (now + offsets.blocks()[block] * standing).xz();
            let widest = now.xz().norm().at_least(length * splat(WIDEST_STRIDE));
            let level = level * (widest / level.norm().at_least(widest));
            let height = (length * length - level.norm_squared()).at_least(Wide::ZERO).simd_sqrt();
            arc(now, Vec3::new(level.x, height.simd_copysign(now.y), level.y)) * turn
        });
    }
}
