//! The exact goals of feet and pinned hands, which take up what the fit left, without snapping the knees.
//!
//! Near full stretch a millimetre of reach is several degrees of knee, so corrections that are smooth
//! as distances still jerk the knee. They are smoothed as *bend* instead: the sine of half the knee's
//! angle, for a leg whose two bones are equal.

use simba::simd::SimdComplexField;

use super::constraints::Reach;
use super::{Fit, Plant, Problem};
use crate::body::figure::Colliders;
use crate::body::figure::view::BodyView;
use crate::math::{Frames, Lanes, Vec3, Wide, smoothstep, splat};
use crate::motion::Stance;
use crate::motion::stance::hold;

/// The share of its fitted bend that a knee keeps when it has to reach.
const BEND_KEPT: f32 = 0.9;
/// The solver cannot make a leg quite straight.
const LEAST_BEND: f32 = 0.015;
/// Nor can it fold one to within this share of its length of the shortest that it could be.
const LEAST_REACH: f32 = 0.03;
/// The time over which a knee's extra bend is smoothed, and that over which the hips ease down for it.
const KNEE_SECONDS: f32 = 0.052;
const DROP_SECONDS: f32 = 0.033;
/// The most that the hips drop, as a share of the leg.
const MOST_DROP: f32 = 0.2;

/// A part may be this far in the floor, in metres on a standard body.
const SLIGHT: f32 = 0.012;

pub(in crate::retarget) struct Goals {
    /// Each with its place among the problem's limbs.
    pub points: Vec<(usize, Frames<Vec3<Wide>>)>,
    /// How far the whole body is lowered, so that its legs reach them.
    pub drop: Frames<Wide>,
}

/// One leg, while its foot's goal and the hips are reconciled.
struct Leg {
    index: usize,
    length: Wide,
    /// The nearest that its ankle comes to its hip. Only two bones of one length fold up wholly.
    shortest: Wide,
    /// The hip joint, before the drop.
    hip: Frames<Vec3<Wide>>,
    fitted_bend: Frames<Wide>,
    ankle: Frames<Vec3<Wide>>,
    /// How far the hip would have to rise for the leg to keep its fitted reach, if it stands.
    lift: Frames<Wide>,
    /// The lowest that the ankle can be with the sole still out of the ground.
    lowest: Frames<Wide>,
    /// How firmly it is planted or pinned, so that the hips have to come to it.
    held: Frames<Wide>,
    /// How far it goes along with the hips.
    airborne: Frames<Wide>,
}

/// Turns a leg's bend into its reach as a share of its length, or the other way round.
fn complement(share: Wide) -> Wide {
    (Wide::ONE - share * share).at_least(Wide::ZERO).simd_sqrt()
}

impl Leg {
    fn to_foot(&self, block: usize) -> Vec3<Wide> {
        self.ankle.blocks()[block] - self.hip.blocks()[block]
    }

    /// How far the hip must drop for the foot to be at the reach of this bend.
    fn drop_for(&self, block: usize, bend: Wide) -> Wide {
        let (to_foot, reach) = (self.to_foot(block), complement(bend) * self.length);
        let height = (reach * reach - to_foot.xz().norm_squared()).at_least(reach * reach * splat(0.04)).simd_sqrt();
        let standing = smoothstep(0.3, 0.6, -to_foot.y / self.length);
        (-to_foot.y - height) * standing * smoothstep(0.7, 1.0, self.held.blocks()[block])
    }

    /// How far the hip must rise for the leg to fit above its foot.
    fn rise_for(&self, block: usize) -> Wide {
        let to_foot = self.to_foot(block);
        let height = (self.shortest * self.shortest - to_foot.xz().norm_squared()).at_least(Wide::ZERO).simd_sqrt();
        let room = self.hip.blocks()[block].y - self.lowest.blocks()[block];
        (height - room.at_least(Wide::ZERO)).at_least(Wide::ZERO)
    }

    /// The least bend on each frame that keeps the knee from snapping, given where the foot is now.
    fn smooth_bend(&self, problem: &Problem) -> Frames<Wide> {
        let fitted = |block: usize| self.fitted_bend.blocks()[block];
        let own = |block: usize| complement(self.to_foot(block).norm() / self.length);
        let extra = |block: usize| {
            own(block).at_least(fitted(block) * splat(BEND_KEPT)).at_least(splat(LEAST_BEND)) - fitted(block)
        };
        let mut bend = Frames::from_blocks(self.hip.len(), extra);
        problem.timeline.fill_dips(&mut bend, KNEE_SECONDS);
        bend.update(|block, bend| {
            // A deep bend is not sensitive, and is left as it is.
            let smooth = (fitted(block) + *bend).within(0.0, 1.0);
            *bend = smooth + (own(block) - smooth) * smoothstep(0.5, 0.8, own(block));
        });
        bend
    }

    fn lower_hip(&mut self, drop: &Frames<Wide>) {
        let Self { hip, ankle, airborne, lowest, .. } = self;
        hip.update(|block, hip| hip.y -= drop.blocks()[block]);
        ankle.update(|block, ankle| {
            ankle.y = (ankle.y - drop.blocks()[block] * airborne.blocks()[block]).at_least(lowest.blocks()[block]);
        });
    }

    /// Draws a foot that is not held toward its hip, as far as a smooth bend needs.
    fn draw_in(&mut self, problem: &Problem) {
        let bend = self.smooth_bend(problem);
        let Self { hip, ankle, held, lowest, length, .. } = self;
        ankle.update(|block, ankle| {
            let to_foot = *ankle - hip.blocks()[block];
            let distance = to_foot.norm().at_least(splat(1e-9));
            let excess = (distance - complement(bend.blocks()[block]) * *length).at_least(Wide::ZERO);
            *ankle -= to_foot * (excess * smoothstep(0.999, 0.5, held.blocks()[block]) / distance);
            ankle.y = ankle.y.at_least(lowest.blocks()[block]);
        });
    }
}

/// Lowers the hips of all `legs` `further`, and adds that to their `drop`.
fn lower(further: &Frames<Wide>, legs: &mut [Leg], drop: &mut Frames<Wide>) {
    legs.iter_mut().for_each(|leg| leg.lower_hip(further));
    drop.update(|block, drop| *drop += further.blocks()[block]);
}

impl Fit<'_> {
    /// For the poses in `view`, in which the feet have these `plants`. The user's own pelvis height is added
    /// the `first` time.
    pub(in crate::retarget) fn goals(&self, view: &BodyView, plants: &[Plant], first: bool) -> Goals {
        let problem = self.problem;
        let (figure, grounded) = (problem.figure, &problem.motion.touches().grounded);
        let is_hinged = |plant: &&Plant| figure.limbs[problem.limbs[plant.limb].own].links.len() > 1;
        let mut legs = Vec::new();
        if !problem.options.no_cleanup {
            legs.extend(plants.iter().filter(is_hinged).map(|plant| self.leg(view, plant)));
        }
        let standing = |block: usize| Wide::ONE - grounded.blocks()[block];
        let lowered =
            if first && !legs.is_empty() { -problem.options.fit.pelvis_height / 100.0 * figure.size } else { 0.0 };
        // The hips take what planted feet still have to rise or fall, which a straight knee could not. Smoothing
        // this would leave some of it to the knee.
        let mut drop = view.each(|block| {
            let held = legs.iter().fold(Wide::ZERO, |sum, leg| sum + leg.held.blocks()[block]);
            let lifts =
                legs.iter().fold(Wide::ZERO, |sum, leg| sum + leg.lift.blocks()[block] * leg.held.blocks()[block]);
            (splat::<Wide>(lowered) - lifts / held.at_least(Wide::ONE)) * standing(block)
        });
        legs.iter_mut().for_each(|leg| leg.lower_hip(&drop));
        let raise = |mut rise: Frames<Wide>, legs: &mut [Leg], drop: &mut Frames<Wide>| {
            if rise.any_above(0.0) {
                problem.timeline.envelope(&mut rise, DROP_SECONDS);
                rise.update(|_, rise| *rise = -*rise);
                lower(&rise, legs, drop);
            }
        };
        let cramped = |block: usize| legs.iter().map(|leg| leg.rise_for(block)).fold(Wide::ZERO, Lanes::at_least);
        raise(view.each(|block| cramped(block) * standing(block)), &mut legs, &mut drop);
        for _ in 0..2 {
            let bends = Vec::from_iter(legs.iter().map(|leg| leg.smooth_bend(problem)));
            let mut further = view.each(|block| {
                let drops = legs.iter().zip(&bends).map(|(leg, bend)| {
                    leg.drop_for(block, bend.blocks()[block]).at_most(leg.length * splat(MOST_DROP))
                });
                drops.fold(Wide::ZERO, Lanes::at_least) * standing(block)
            });
            problem.timeline.envelope(&mut further, DROP_SECONDS);
            lower(&further, &mut legs, &mut drop);
        }
        // The floor has the last word: rather a foot that falls short than a head in the ground. A body
        // that only stands is left on its feet.
        if !problem.options.no_cleanup
            && problem.options.fit.avoid_floor
            && (!self.is_clear || drop.any_above(SLIGHT * figure.stature))
        {
            let mut rise = problem.depths(view, &drop);
            let on_feet = |block: usize| {
                legs.iter().fold(Wide::ZERO, |most, leg| most.at_least(leg.held.blocks()[block])) * standing(block)
            };
            rise.update(|block, rise| *rise *= Wide::ONE - on_feet(block));
            raise(rise, &mut legs, &mut drop);
        }
        legs.iter_mut().for_each(|leg| leg.draw_in(problem));

        let mut points = Vec::from_iter(legs.into_iter().map(|leg| (leg.index, leg.ankle)));
        for (index, pair) in problem.limbs.iter().enumerate() {
            if let Some(reach) = self.reach(pair.own).filter(|_| points.iter().all(|(known, _)| *known != index)) {
                let tip = |block: usize| view.tip(&figure.limbs[pair.own], block) - Vec3::y() * drop.blocks()[block];
                points.push((index, view.each(|block| reach.pull(tip(block), block))));
            }
        }
        Goals { points, drop }
    }

    fn reach(&self, limb: usize) -> Option<&Reach> {
        self.reaches.iter().find(|reach| reach.limb == limb)
    }

    fn leg(&self, view: &BodyView, plant: &Plant) -> Leg {
        let problem = self.problem;
        let (motion, support, own) = (problem.motion, plant.support, problem.limbs[plant.limb].own);
        let (limb, options) = (&problem.figure.limbs[own], &problem.options.fit);
        let [to_height, to_floor] = plant.lifts(problem);
        let lift = |_: &Stance, frame: usize| to_height.get(frame);
        let lifts = hold(&motion.timeline, &support.stances, motion.must_close, |_, _| Vec3::zeros(), lift);

        let (hip, tip) =
            (view.each(|block| view.position(limb.links[0], block)), view.each(|block| view.tip(limb, block)));
        let (length, planting) = (splat::<Wide>(limb.length), splat::<Wide>(f32::from(options.plant_feet)));
        let thigh = (view.position(limb.links[1], 0) - hip.blocks()[0]).norm();
        let unequal = if limb.links.len() == 2 { (length - thigh - thigh).simd_abs() } else { Wide::ZERO };
        let mut leg = Leg {
            index: plant.limb,
            length,
            shortest: unequal + length * splat(LEAST_REACH),
            fitted_bend: view.each(|block| complement((tip.blocks()[block] - hip.blocks()[block]).norm() / length)),
            ankle: view
                .each(|block| tip.blocks()[block] + (plant.offsets.blocks()[block] + lifts.blocks()[block]) * planting),
            lowest: view.each(|block| match options.avoid_floor || options.plant_feet {
                true => tip.blocks()[block].y + to_floor.blocks()[block],
                false => splat(f32::MIN),
            }),
            held: view.each(|block| support.planted.blocks()[block] * planting),
            airborne: view.each(|block| support.airborne(block)),
            lift: view.each(|_| Wide::ZERO),
            hip,
        };
        leg.lift = view.each(|block| {
            let (fitted, wanted) = (tip.blocks()[block] - leg.hip.blocks()[block], leg.to_foot(block));
            (fitted.norm() - wanted.norm()) * smoothstep(0.5, 0.8, -wanted.y / length)
        });
        if let Some(reach) = self.reach(own) {
            let (weights, Leg { ankle, airborne, lowest, held, .. }) = (reach.weight.blocks(), &mut leg);
            ankle.update(|block, ankle| *ankle = reach.pull(*ankle, block));
            airborne.update(|block, airborne| *airborne *= Wide::ONE - weights[block]);
            lowest.update(|block, lowest| *lowest = lowest.at_most(ankle.blocks()[block].y));
            held.update(|block, held| *held = held.at_least(weights[block]));
        }
        leg
    }
}

impl Problem<'_> {
    /// How far the body is in the floor, apart from its feet, once it is lowered by `drop`.
    fn depths(&self, view: &BodyView, drop: &Frames<Wide>) -> Frames<Wide> {
        let parts = self.figure.parts.iter().enumerate();
        let parts = parts.filter(|(_, part)| !self.figure.is_foot(part) && self.source_region(part.region).is_some());
        view.each(|block| {
            let (mut colliders, lowered) =
                (Colliders::new(view), drop.blocks()[block] - splat(SLIGHT * self.figure.stature));
            colliders.go_to(block);
            let lowest =
                parts.clone().filter_map(|(part, _)| colliders.lowest(part, self.floor(None, block) + lowered));
            lowest.fold(Wide::ZERO, |depth, (lowest, point)| {
                depth.at_least(self.floor(Some(point), block) + lowered - lowest)
            })
        })
    }
}
