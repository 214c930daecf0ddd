//! Fitting the body to its legs, and keeping it, its head and its tail out of the floor.

use simba::simd::SimdComplexField;

use super::paws::PawPlan;
use super::retargeter::Draft;
use crate::Result;
use crate::body::creature::hull::Hull;
use crate::body::creature::{NECK, SPINE, TAIL};
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, about, smoothstep, splat, unit_or};
use crate::retarget::motion::is_shallow;
use crate::rig::JointId;

/// The time over which the body eases into giving way, and the most that it gives, as a share of the leg.
const GIVE_SECONDS: f32 = 0.1;
const MOST_GIVE: f32 = 0.2;
/// The time over which a part eases out of the floor, and the most that a neck or a tail is raised in one go.
const RISE_SECONDS: f32 = 0.05;
const MOST_RAISE: f32 = 0.7;

impl Draft<'_> {
    /// Lowers each end of the body until its legs reach the ground, and raises it until they have room.
    pub fn give_way(&mut self, paws: &[PawPlan]) -> Result<()> {
        self.move_ends(paws, -1.0, |draft, paw, to_paw, block| {
            let clearance = paw.foot.clearance.blocks()[block] - paw.foot.ground.blocks()[block];
            let drop = -to_paw.y - height_at(paw.longest.blocks()[block], to_paw);
            drop.at_most(splat(MOST_GIVE * draft.body.leg_length())) * smoothstep(0.08, 0.02, clearance)
        })?;
        self.move_ends(paws, 1.0, |_, paw, to_paw, _| {
            let height = height_at(splat(paw.leg.shortest()), to_paw);
            (height + to_paw.y).at_most(height)
        })
    }

    /// Moves the rear and the front up or down, by the most that any leg there needs. That is
    /// given the way from its hip to its paw in a block.
    fn move_ends(
        &mut self,
        paws: &[PawPlan],
        way: f32,
        need: impl Fn(&Self, &PawPlan, Vec3<Wide>, usize) -> Wide + Sync,
    ) -> Result<()> {
        let (body, view) = (self.body, self.view(&self.preferred));
        let ahead = |paw: &PawPlan| body.at_rest(paw.leg.hip()).z - body.centre().z;
        let (rearmost, foremost) =
            paws.iter().map(ahead).fold((0.0f32, 0.0f32), |(low, high), z| (low.min(z), high.max(z)));
        let (length, margin) = (foremost - rearmost, 0.2 * body.leg_length());
        let [rear, front] = [-1.0, 1.0].map(|end: f32| {
            let mut needed = view.each(|block| {
                let needs = paws.iter().filter(|paw| ahead(paw) * end > -margin).map(|paw| {
                    let to_paw = paw.ankle.blocks()[block] - view.position(paw.leg.hip(), block) - self.shift(block);
                    need(self, paw, to_paw, block) * (Wide::ONE - paw.free.blocks()[block])
                });
                needs.fold(Wide::ZERO, Lanes::at_least)
            });
            self.motion.timeline.envelope(&mut needed, GIVE_SECONDS);
            needed
        });
        if rear.iter().chain(front.iter()).all(|need| need == 0.0) {
            return Ok(());
        }
        let shoulders = body.legs.iter().flat_map(|leg| &leg.shoulders);
        let mut trunk: Vec<_> = body.part(SPINE).iter().chain(shoulders).copied().chain([body.carrier]).collect();
        trunk.sort_unstable();
        trunk.dedup();
        for block in 0..rear.blocks().len() {
            let (rear, front) = (rear.blocks()[block] * splat(way), front.blocks()[block] * splat(way));
            let slope = (front - rear) / splat(length.max(margin));
            self.centre.blocks_mut()[block].y += rear - slope * splat(rearmost);
            let left = self.motion.heading.blocks()[block] * splat::<Vec3<Wide>>(Vec3::x());
            self.turn(&trunk, block, about(left, -slope.within(-0.5, 0.5)));
        }
        self.pose()
    }

    /// Lifts the trunk out of the floor, and then raises the neck and the tail from their roots.
    pub fn keep_out_of_floor(&mut self) -> Result<()> {
        let (body, [trunk, head, tail]) = (self.body, &self.body.hulls);
        self.lie_down(trunk);
        if let Some(depths) = self.depths(trunk) {
            self.centre.blocks_mut().iter_mut().zip(depths.blocks()).for_each(|(centre, depth)| centre.y += *depth);
        }
        for (name, hull, outward) in [(NECK, head, Vec3::z()), (TAIL, tail, -Vec3::z())] {
            let [base, .., end] = *body.part(name) else { continue };
            let raised: Vec<_> = (base..body.rest.len()).filter(|&joint| body.rig.carries(base, joint)).collect();
            // The lowest point is not the end, so one go may fall short.
            for _ in 0..3 {
                let Some(depths) = self.depths(hull) else { break };
                for (block, depth) in depths.blocks().iter().enumerate() {
                    let view = self.view(&self.preferred);
                    let arm = view.position(end, block) - view.position(base, block);
                    let outward = self.motion.heading.blocks()[block] * splat::<Vec3<Wide>>(outward);
                    let lever =
                        (arm + outward * (arm.norm() * splat::<Wide>(0.5))).cross(&splat::<Vec3<Wide>>(Vec3::y()));
                    let angle = depth.arc_tangent(lever.norm().at_least(arm.norm())).at_most(splat(MOST_RAISE));
                    self.turn(&raised, block, about(unit_or(lever, splat(Vec3::x())), angle));
                }
                self.pose()?;
            }
        }
        Ok(())
    }

    /// Where the source lies on its side or its back, gives the trunk the same height over the floor.
    /// Its legs' length has nothing to do with that.
    fn lie_down(&mut self, trunk: &Hull) {
        let (source, theirs) = (&self.motion.view, &self.motion.view.body.hulls[0]);
        for block in (0..self.centre.blocks().len()).filter(|_| !trunk.joints.is_empty() && !theirs.joints.is_empty()) {
            let placed =
                |joint: JointId| source.joint(joint, block) * splat::<Quat<Wide>>(source.body.rest[joint].rotation);
            let clearance = (theirs.lowest(placed) - splat(source.body.floor)) / splat(source.body.size);
            let lying = self.motion.toppled(block) * smoothstep(0.4, 0.1, clearance - self.motion.ground(block));
            let lowest = trunk.lowest(|joint| self.preferred.block(block)[self.id(joint)]) + self.shift(block).y;
            let rise = (self.height_of(clearance) - lowest) * lying;
            self.centre.blocks_mut()[block].y += rise;
        }
    }

    /// A smooth curve over how deep a hull is in the ground, if it ever is. A fall into a pit does not count.
    fn depths(&self, hull: &Hull) -> Option<Frames<Wide>> {
        let (source, size) = (&self.motion.view, self.body.size);
        let mut depths = source.each(|block| {
            let (ground, world) = (self.motion.ground(block), self.preferred.block(block));
            let depth = self.height_of(ground) - hull.lowest(|joint| world[self.id(joint)]) - self.shift(block).y;
            let clearance = (source.centre(block).y - splat(source.body.floor)) / splat(source.body.size) - ground;
            depth.at_least(Wide::ZERO) * is_shallow(clearance)
        });
        let is_in_ground = depths.iter().any(|depth| depth > 0.002 * size);
        is_in_ground.then(|| {
            self.motion.timeline.envelope(&mut depths, RISE_SECONDS);
            depths
        })
    }

    fn turn(&mut self, joints: &[JointId], block: usize, turn: Quat<Wide>) {
        joints.iter().for_each(|&joint| self.turns.set(joint, block, turn * self.turns.of(joint, block)));
    }
}

/// How far above a paw its hip is when the two are a `distance` apart.
fn height_at(distance: Wide, to_paw: Vec3<Wide>) -> Wide {
    (distance * distance - to_paw.xz().norm_squared()).at_least(Wide::ZERO).simd_sqrt()
}
