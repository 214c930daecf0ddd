//! Keeping a strand's links out of the body and above the ground.

use super::GroundCast;
use super::lead::Lead;
use super::strand::Strand;
use crate::math::{Placed, Vec3, perpendicular, unit_or};
use crate::rig::{Bone, Capsule, JointId, StandingRig};

/// A strand's radius unless it has one, as a share of a leg.
const USUAL_RADIUS: f32 = 0.015;
/// How many times a link is pushed out of what it touches in one step.
const PUSHES: usize = 4;
/// A link is clear once a push moves it by less than this share of its length.
const CLEAR: f32 = 1e-4;
/// The ground holds a bead with this share of the force that it is pressed down by.
const FRICTION: f32 = 0.6;

/// A capsule that a link may touch during one span: on each of its knots, with the radius that the link keeps from it.
#[derive(Debug, Clone, Copy)]
struct Near([Capsule; 4]);

impl Near {
    fn at(&self, weights: [f32; 4]) -> Capsule {
        let ends = [0, 1].map(|end| self.0.iter().zip(weights).map(|(knot, weight)| knot.ends[end] * weight).sum());
        Capsule { ends, ..self.0[0] }
    }
}

/// How a link from `start` along `bone` is in a capsule: the share of the way along it, and the move that frees it there.
fn overlap(capsule: Capsule, start: Vec3, bone: Vec3) -> Option<(f32, Vec3)> {
    let (along, gap) = capsule.nearest_approach([start, start + bone]);
    // No swing can take it farther out than its start is.
    let depth = || capsule.radius.min(capsule.distance_from_core(start)) - gap.norm();
    (gap.norm() < capsule.radius).then(|| (along, unit_or(gap, perpendicular(bone)) * depth().max(0.0)))
}

pub(super) struct Obstacles<'a> {
    pub up: Vec3,
    /// For each bead, the lowest that it may be, in the world.
    floors: Vec<f32>,
    /// Uneven ground, and how far above it each bead keeps.
    terrain: Option<(GroundCast<'a>, Vec<f32>)>,
    /// The height of the origin that beads are measured from.
    origin_height: f32,
    /// For each link and capsule, how far it keeps from the capsule's segment.
    clearances: Vec<Vec<f32>>,
    near: Vec<Vec<Near>>,
}

impl<'a> Obstacles<'a> {
    /// A link that rests nearer to something than it should, as the roots of hair do, may stay that near. So may one that is held there.
    pub fn new(
        strand: &Strand,
        standing: &StandingRig,
        capsules: &[(JointId, Capsule)],
        terrain: Option<GroundCast<'a>>,
    ) -> Self {
        let (rig, up, mut rest) = (&standing.rig, standing.up(), Vec::new());
        let parent = strand.records[0].parent.map(|parent| rig.rest_world()[parent]).unwrap_or_default();
        strand.points(&parent, &strand.records.iter().map(|joint| joint.rest).collect::<Vec<_>>(), &mut rest);
        let radius = strand.spec.radius.unwrap_or(USUAL_RADIUS * rig.leg_length());
        let held =
            strand.anchor.map(|(joint, point)| joint.map_or(point, |joint| rig.rest_world()[joint].place(point)));
        // A skirt that is caught between an arm and a thigh can only snap out, so arms pass through what hangs from the hips.
        let owner = rig.lineage(strand.joints[0]).find_map(|joint| rig.joints()[joint].role);
        let is_low = matches!(owner, Some(Bone::Hips | Bone::Spine | Bone::UpperLeg(_)));
        let is_arm = |joint: JointId| matches!(rig.joints()[joint].role, Some(Bone::UpperArm(_) | Bone::LowerArm(_)));
        let ignores = |joint: JointId| rig.carries(strand.joints[0], joint) || (is_low && is_arm(joint));
        let clearances = rest.windows(2).map(|ends| {
            let clearance = |(joint, capsule): &(JointId, Capsule)| {
                let capsule = capsule.placed(&rig.rest_world()[*joint]);
                let at_rest = capsule.nearest_approach([ends[0], ends[1]]).1.norm();
                let at_rest = held.map_or(at_rest, |held| at_rest.min(capsule.distance_from_core(held)));
                if ignores(*joint) { 0.0 } else { at_rest.min(capsule.radius + radius) }
            };
            capsules.iter().map(clearance).collect()
        });
        // A rig that has nothing below the chain's start does not stand on anything: it hangs.
        let stands = rest[0].dot(&up) > standing.floor + USUAL_RADIUS * rig.leg_length();
        let ground = strand.spec.ground.unwrap_or(if stands { standing.floor } else { f32::NEG_INFINITY });
        let floors = rest.iter().map(|point| (ground + radius).min(point.dot(&up).max(ground))).collect();
        let margins = || rest.iter().map(|point| (point.dot(&up) - standing.floor).clamp(0.0, radius)).collect();
        let terrain = terrain.filter(|_| strand.spec.ground.is_none()).map(|terrain| (terrain, margins()));
        Self {
            up,
            floors,
            terrain,
            origin_height: 0.0,
            clearances: clearances.collect(),
            near: vec![Vec::new(); strand.links.len()],
        }
    }

    /// Finds what each link could reach between the middle two of four knots. All are measured from `origin`.
    pub fn look_around(&mut self, origin: Vec3, knots: [&Lead; 4], beads: &[Vec3], velocities: &[Vec3], seconds: f32) {
        self.origin_height = origin.dot(&self.up);
        if let Some((drop_from, margins)) = &self.terrain {
            for (index, floor) in self.floors.iter_mut().enumerate() {
                // From the height of the strand's start, which is clear of any bridge above. Off the edge, the last level holds.
                let ahead = beads[index] + velocities[index] * (seconds / 2.0);
                let above = origin + ahead + self.up * (beads[0] - ahead).dot(&self.up).max(0.0);
                *floor = drop_from(above).map_or(*floor, |drop| above.dot(&self.up) - drop + margins[index]);
            }
        }
        for (link, (near, clearances)) in self.near.iter_mut().zip(&self.clearances).enumerate() {
            let (ends, travel) = ([beads[link], beads[link + 1]], velocities[link + 1] * seconds);
            let capsules = clearances.iter().enumerate().filter(|(_, radius)| **radius > 0.0);
            let capsules =
                capsules.map(|(index, &radius)| Near(knots.map(|knot| Capsule { radius, ..knot.capsules[index] })));
            near.clear();
            near.extend(capsules.filter(|Near([_, from, to, _])| {
                let closing = [0, 1].map(|end| (to.ends[end] - from.ends[end] - travel).norm());
                let reach = 0.3 * (from.radius + (ends[1] - ends[0]).norm()) + 2.0 * closing[0].max(closing[1]);
                from.nearest_approach(ends).1.norm() < from.radius + reach
            }));
        }
    }

    /// The point of the strand that is deepest in something, with its link and the move that frees it.
    pub fn deepest(&self, beads: &[Vec3], weights: [f32; 4]) -> Option<(usize, Vec3, Vec3)> {
        let overlaps = beads.windows(2).enumerate().flat_map(|(link, ends)| {
            let (start, bone) = (ends[0], ends[1] - ends[0]);
            let sunk = (self.floors[link + 1] - self.origin_height).min(beads[0].dot(&self.up)) - ends[1].dot(&self.up);
            let in_body = self.near[link].iter().filter_map(move |near| overlap(near.at(weights), start, bone));
            let in_ground = (sunk > 0.0).then(|| (1.0, self.up * sunk));
            in_body.chain(in_ground).map(move |(along, push)| (link, start + bone * along, push))
        });
        overlaps.max_by(|a, b| a.2.norm_squared().total_cmp(&b.2.norm_squared()))
    }

    /// Lifts a bead out of the ground, which also drags it back toward where it was `before`.
    pub fn land(&self, index: usize, bead: &mut Vec3, before: Vec3) {
        let depth = self.floors[index] - self.origin_height - bead.dot(&self.up);
        if depth > 0.0 {
            let slid = *bead - before - self.up * (*bead - before).dot(&self.up);
            *bead += self.up * depth - slid * (FRICTION * depth / slid.norm()).min(1.0);
        }
    }

    /// Swings a link about its start until it is clear, at the moment that `weights` give. Returns its new end.
    pub fn clear(&self, link: usize, [start, end]: [Vec3; 2], length: f32, weights: [f32; 4]) -> Vec3 {
        let mut bone = unit_or(end - start, -self.up) * length;
        for _ in 0..PUSHES {
            let before = bone;
            for near in &self.near[link] {
                if let Some((along, push)) = overlap(near.at(weights), start, bone) {
                    bone = unit_or(bone + (push / along.max(0.05)).cap_magnitude(0.5 * length), self.up) * length;
                }
            }
            // Where the body itself is below the ground, the link only stops going down.
            let least_rise = (self.floors[link + 1] - self.origin_height - start.dot(&self.up)).min(0.0);
            if bone.dot(&self.up) < least_rise {
                let level = unit_or(bone - self.up * bone.dot(&self.up), perpendicular(self.up));
                bone = self.up * least_rise + level * (length * length - least_rise * least_rise).max(0.0).sqrt();
            }
            if (bone - before).norm_squared() <= (CLEAR * length).powi(2) {
                break;
            }
        }
        start + bone
    }
}
