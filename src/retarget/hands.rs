//! Where the target's hands go: with the shoulder, and toward whatever the source's hands touch.

use simba::simd::SimdPartialOrd;

use super::Draft;
use super::stance::hold;
use super::touch::{Touches, on_floor};
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, smoothstep, splat};
use crate::parallel;

/// The share of its slack that an arm keeps when it has to reach, so that the elbow does not snap straight.
const SLACK_KEPT: f32 = 0.08;
/// How far above the floor a source's palm may be and still lie on it, in metres on a standard leg.
const FLOOR_DOUBT: f32 = 0.04;

/// A wrist's goal, and whether that differs from its preferred place on each frame.
pub(super) type HandPlan = (Frames<Vec3<Wide>>, Frames<Wide>);

impl Draft<'_> {
    /// `None` for a hand that touches nothing.
    pub(super) fn plan_hands(
        &self,
        touches: &Touches,
        swings: &[Option<Frames<Quat<Wide>>>; 2],
    ) -> [Option<HandPlan>; 2] {
        let (body, view) = (self.body, self.preferred());
        let mut wrists = [0, 1].map(|side| {
            view.each(|block| {
                let (shoulder, wrist) =
                    (view.position(body.arms[side].upper, block), view.tip(&body.arms[side], block));
                swings[side].as_ref().map_or(wrist, |swings| shoulder + swings.blocks()[block] * (wrist - shoulder))
            })
        });
        let moves = parallel::sides(self.timing.frames(), |side| self.palm_moves(side, &wrists[side], touches));
        for wrists in &mut wrists {
            wrists.blocks_mut().iter_mut().zip(self.shift.blocks()).for_each(|(wrist, shift)| *wrist += shift);
        }
        let moves = parallel::blocks(self.timing.frames(), self.timing.blocks(), |block| {
            let moved = |side: usize| moves[side].blocks()[block];
            let together = touches
                .together
                .as_ref()
                .map(|(weight, apart)| (weight.blocks()[block], apart.blocks()[block] * splat::<Wide>(body.size)));
            let together = together.filter(|(weight, _)| weight.simd_gt(Wide::ZERO).0.any());
            if together.is_none() && moved(0) == Vec3::zeros() && moved(1) == Vec3::zeros() {
                return [Vec3::zeros(); 2];
            }
            let mut goals = [0, 1].map(|side| wrists[side].blocks()[block] + moved(side));
            let reach = |arm: &crate::body::humanoid::Limb| {
                let preferred = (view.tip(arm, block) - view.position(arm.upper, block)).norm();
                preferred * splat(SLACK_KEPT) + splat(arm.length * (1.0 - SLACK_KEPT))
            };
            let shoulders =
                body.arms.map(|arm| (view.position(arm.upper, block) + self.shift.blocks()[block], reach(&arm)));
            let wanted =
                together.map(|(weight, apart)| (weight, goals[0] - goals[1] + (apart - goals[0] + goals[1]) * weight));
            // Short arms meet nearer the body. Going back and forth between the two demands finds where.
            for _ in 0..if wanted.is_some() { 12 } else { 1 } {
                if let Some((weight, apart)) = wanted {
                    let half = (apart - goals[0] + goals[1]) * (smoothstep(0.0, 0.2, weight) * splat(0.5));
                    goals = [goals[0] + half, goals[1] - half];
                }
                for (goal, (shoulder, reach)) in goals.iter_mut().zip(shoulders) {
                    let distance = (*goal - shoulder).norm().at_least(splat(1e-9));
                    *goal -= (*goal - shoulder) * ((distance - reach).at_least(Wide::ZERO) / distance);
                }
            }
            [0, 1].map(|side| goals[side] - wrists[side].blocks()[block])
        });
        [0, 1].map(|side| {
            let weight = view.each(|block| smoothstep(1e-5, 1e-4, moves[block][side].norm() / splat(body.size)));
            let goal = view.each(|block| wrists[side].blocks()[block] + moves[block][side]);
            weight.any_above(0.0).then_some((goal, weight))
        })
    }

    /// How far a palm must move to touch the body and the floor as the source's does.
    fn palm_moves(&self, side: usize, wrists: &Frames<Vec3<Wide>>, touches: &Touches) -> Frames<Vec3<Wide>> {
        let (body, view, motion) = (self.body, self.preferred(), self.motion);
        let (hand, arm, touches) = (&body.shape.hands[side], &body.arms[side], &touches.hands[side]);
        let (size, thickness) = (splat::<Wide>(body.size), splat::<Wide>(hand.radii.x));
        let from_wrist = splat::<Vec3<Wide>>(hand.centre - body.offset_from(arm.end, arm.tip));
        let palms = view.each(|block| wrists.blocks()[block] + self.turns.of(arm.end, block) * from_wrist);

        let mut moves = view.each(|block| {
            let palm = palms.blocks()[block];
            let (mut sum, mut total) = (Vec3::zeros(), Wide::ZERO);
            // With no hand joint, where the palm is is only a guess, which is no reason to bend the arm.
            if !arm.has_end() {
                return sum;
            }
            for touch in touches.body.iter().filter(|touch| touch.weight.blocks()[block].simd_gt(Wide::ZERO).0.any()) {
                let (blob, weight) = (body.shape.touchable()[touch.part], touch.weight.blocks()[block]);
                let joint = view.joint(blob.joint, block);
                // A hand goes to the same place on the face. Elsewhere an arm that hangs straight is not bent to do so.
                let stretch = (view.tip(arm, block) - view.position(arm.upper, block)).norm() / splat(arm.length);
                let exactly = if touch.part == 0 { Wide::ONE } else { weight * smoothstep(0.97, 0.85, stretch) };
                let own = blob.to_unit(&joint, palm);
                let (surface, normal) = blob.surface(&joint, own + (touch.direction.blocks()[block] - own) * exactly);
                let gap = touch.gap.blocks()[block].at_least(Wide::ZERO) * size + thickness;
                let step = surface + normal * gap - palm;
                let straight_in = normal * step.dot(&normal);
                sum += (straight_in + (step - straight_in) * exactly) * weight;
                total += weight;
            }
            sum / total.at_least(Wide::ONE)
        });

        let slips = |step: usize| {
            let at = |frame| palms.get(frame) + self.shift.get(frame) + moves.get(frame);
            at(step + 1) - at(step) - motion.ground_velocity * body.size / motion.timeline.rate
        };
        let held = (!touches.stances.is_empty()).then(|| {
            let offsets = hold(
                &motion.timeline,
                &touches.stances,
                motion.must_close,
                |stance, step| slips(step) * (1.0 - stance.slide),
                |_, _| 0.0,
            );
            Frames::<Vec3<Wide>>::from_fn(offsets.len(), |frame| offsets[frame])
        });
        for (block, moved) in moves.blocks_mut().iter_mut().enumerate() {
            let ground = motion.ground(block) * size + splat(body.floor()) + self.terrain_height.blocks()[block];
            let own = palms.blocks()[block].y + self.shift.blocks()[block].y + moved.y - thickness - ground;
            moved.y += match &touches.clearance {
                Some(clearance) => {
                    let clearance = clearance.blocks()[block];
                    let wanted = (clearance - splat(FLOOR_DOUBT)).at_least(Wide::ZERO) * size;
                    ((wanted - own) * on_floor(clearance)).at_least(-own * super::motion::is_shallow(clearance))
                }
                // Longer arms must not go through a floor that the source's never reach.
                None => (-own).at_least(Wide::ZERO) * super::motion::is_shallow(own / size),
            };
            held.iter().for_each(|held| *moved += held.blocks()[block]);
        }
        moves
    }
}
