//! Finding where a scene's pins are, and solving its actors onto them in the order that they need.

use super::ensemble::Role;
use super::set::{Member, OpenPin, Set, facing, find_joint};
use crate::Result;
use crate::clip::Timing;
use crate::import::Character;
use crate::math::{Block, Frames, Lanes, Placed, Transform, Vec3, Wide, smoothstep, splat, transform};
use crate::retarget::{Held, Pin, Retargeted, Setting};
use crate::review::MissedPin;
use crate::rig::{Bone, JointId};
use crate::solve::Poses;

const EASE_SECONDS: f32 = 0.3;
/// A pin that is on a pinned limb needs that limb solved first, and each pass settles one more such link.
const MOST_PASSES: usize = 6;

/// Everyone's latest poses.
pub(super) struct Scene<'a> {
    pub set: &'a Set,
    pub timing: Timing,
    pub roles: &'a [Role<'a>],
    pub actors: Vec<Retargeted>,
    pub props: Vec<Poses>,
}

impl Scene<'_> {
    pub fn solve(&mut self) -> Result<Vec<MissedPin>> {
        let rules = &self.set.pins;
        let weights = rules.iter().map(|pin| self.weight(pin)).collect::<Result<Vec<_>>>()?;
        let needs_actors = |pin: &OpenPin| match pin.on {
            Some(Member::Actor(_)) => true,
            Some(Member::Prop(prop)) => self.set.props[prop].holder.is_some(),
            None => false,
        };
        let passes = (1 + rules.iter().filter(|pin| needs_actors(pin)).count()).min(MOST_PASSES);
        let (mut points, mut shared) = (vec![None; rules.len()], vec![false; rules.len()]);
        for pass in 0..passes {
            for (index, pin) in rules.iter().enumerate().filter(|(_, pin)| needs_actors(pin) == (pass > 0)) {
                if let Some((other, meeting)) = (!shared[index]).then(|| self.meeting(index)).flatten() {
                    [points[index], points[other]] = meeting.map(Some);
                    (shared[index], shared[other]) = (true, true);
                } else if !shared[index] {
                    points[index] = Some(self.point(pin)?);
                }
            }
            let actors = self.roles.iter().enumerate().map(|(actor, role)| {
                let own = rules.iter().zip(&points).zip(&weights).filter(|((pin, _), _)| pin.who == actor);
                let pins = own.filter_map(|((pin, point), weight)| {
                    Some(Pin { held: pin.rule.hold.into(), point: point.clone()?, weight: weight.clone() })
                });
                let (ground, placement) =
                    (self.set.ground.as_ref().map(|ground| &ground.0), self.set.actor(self.roles[0].target, actor).1);
                role.retargeter
                    .retarget_in(role.motion, &Setting { ground, pins: &pins.collect::<Vec<_>>(), placement })
            });
            self.actors = actors.collect::<Result<_>>()?;
        }
        let missed = self.actors.iter().enumerate().flat_map(|(actor, made)| {
            let own = rules.iter().enumerate().filter(move |(_, pin)| pin.who == actor);
            own.zip(&made.pin_misses).filter_map(|((index, _), misses)| MissedPin::find(index + 1, misses))
        });
        Ok(missed.collect())
    }

    fn weight(&self, pin: &OpenPin) -> Result<Frames<Wide>> {
        let (from, to) = pin.rule.frames.within(self.timing.frames())?;
        let ease = (pin.rule.ease.unwrap_or(EASE_SECONDS) * self.timing.rate()).max(1.0);
        Ok(Frames::from_fn(self.timing.frames(), |frame| {
            smoothstep(ease, 0.0, (from - frame as f32).max(frame as f32 - to))
        }))
    }

    /// The joint that a pin is on, and its character.
    fn joint_of(&self, pin: &OpenPin) -> Result<Option<JointId>> {
        let (character, body) = match pin.on {
            Some(Member::Actor(actor)) => {
                (&self.roles[actor].target.character, self.roles[actor].target.body.humanoid())
            }
            Some(Member::Prop(prop)) => (&self.set.props[prop].character, None),
            None => return Ok(None),
        };
        pin.rule.joint.as_ref().map(|name| find_joint(character, body, name)).transpose()
    }

    fn point(&self, pin: &OpenPin) -> Result<Frames<Vec3<Wide>>> {
        let (joint, at) = (self.joint_of(pin)?, Vec3::from(pin.rule.at));
        let from = |character: &Character| {
            facing(character).rotation.inverse() * at
                + joint.map(|joint| character.skeleton().rest_position(joint)).unwrap_or_default()
        };
        let (point, carried) = match (pin.on, joint) {
            (Some(Member::Actor(actor)), Some(joint)) => {
                (from(&self.roles[actor].target.character), self.carried_by(actor, joint))
            }
            (Some(Member::Prop(index)), _) => {
                let prop = &self.set.props[index];
                let grip = self
                    .set
                    .grip(self.roles[0].target, prop)?
                    .map(|(holder, joint, at_rest)| (self.carried_by(holder, joint), at_rest));
                let placed = |block: usize| match &grip {
                    Some((holder, at_rest)) => holder.blocks()[block] * splat::<Transform<Wide>>(*at_rest),
                    None => splat(prop.placement),
                };
                // With no node named, it is on the prop as a whole, which its first moving node carries.
                let carrier = joint
                    .or_else(|| self.props[index].driven().iter().position(|driven| *driven != Default::default()))
                    .unwrap_or(0);
                let to_rest = splat::<Transform<Wide>>(prop.character.skeleton().rest_world()[carrier].inverse());
                (
                    from(&prop.character),
                    self.each(|block| placed(block) * self.props[index].block(block)[carrier] * to_rest),
                )
            }
            _ => (at, self.each(|_| Transform::identity())),
        };
        Ok(self.each(|block| carried.blocks()[block].place(splat(point))))
    }

    fn each<V: Block>(&self, block: impl Fn(usize) -> V + Sync) -> Frames<V> {
        Frames::from_blocks(self.timing.frames(), block)
    }

    /// What a joint of an actor does to a point of its file's rest pose, in the scene.
    fn carried_by(&self, actor: usize, joint: JointId) -> Frames<Transform<Wide>> {
        let (Role { target, retargeter, .. }, poses) = (self.roles[actor], &self.actors[actor].poses);
        let to_world = self.set.actor(self.roles[0].target, actor).1 * transform(Vec3::zeros(), target.body.axes());
        let skeleton = target.character.skeleton();
        // A joint that no clip moves goes with the nearest one above it that does.
        let posed = skeleton
            .lineage(joint)
            .find_map(|joint| Some((joint, retargeter.origins().iter().position(|&origin| origin == Some(joint))?)));
        let (to_rest, posed) =
            posed.map_or((Transform::identity(), 0), |(joint, posed)| (skeleton.rest_world()[joint].inverse(), posed));
        self.each(|block| {
            splat::<Transform<Wide>>(to_world) * poses.block(block)[posed] * splat::<Transform<Wide>>(to_rest)
        })
    }

    /// The top joint, the end and the length of the limb that a pin holds.
    fn limb(&self, pin: &OpenPin) -> Option<([JointId; 2], f32)> {
        let (side, bones) = match pin.rule.hold.into() {
            Held::Hand(side) => (side, [Bone::UpperArm, Bone::LowerArm, Bone::Hand]),
            Held::Foot(side) => (side, [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot]),
            Held::Gaze => return None,
        };
        let body = self.roles[pin.who].target.body.humanoid()?;
        let [Some(&top), Some(&middle), Some(&end)] = bones.map(|bone| body.map().bones.get(&bone(side))) else {
            return None;
        };
        let bone = |from, to| (body.rig().rest_position(to) - body.rig().rest_position(from)).norm();
        Some(([top, end], bone(top, middle) + bone(middle, end)))
    }

    /// If a pin and another hold two limbs on each other: that other, and the goals where both can reach.
    fn meeting(&self, index: usize) -> Option<(usize, [Frames<Vec3<Wide>>; 2])> {
        let (pins, pin) = (&self.set.pins, &self.set.pins[index]);
        let holds = |a: &OpenPin, b: &OpenPin| {
            a.on == Some(Member::Actor(b.who))
                && self.limb(b).is_some_and(|([_, end], _)| self.joint_of(a) == Ok(Some(end)))
        };
        let other =
            (0..pins.len()).find(|&other| other != index && holds(pin, &pins[other]) && holds(&pins[other], pin))?;
        let limbs = [pin, &pins[other]].map(|pin| {
            let (joints, length) = self.limb(pin)?;
            let rest =
                |joint| splat::<Vec3<Wide>>(self.roles[pin.who].target.character.skeleton().rest_position(joint));
            let path = |joint| {
                let carried = self.carried_by(pin.who, joint);
                self.each(|block| carried.blocks()[block].place(rest(joint)))
            };
            Some((joints.map(path), length))
        });
        let [Some(first), Some(second)] = limbs else { return None };
        // The first limb's end is `at` from the second's. A limb at its very limit would snap straight.
        let (gap, tops) = (splat::<Vec3<Wide>>(pin.rule.at.into()), |block: usize| {
            [first.0[0].blocks()[block], second.0[0].blocks()[block]]
        });
        let met = self.each(|block| {
            let mut met = (first.0[1].blocks()[block] - gap + second.0[1].blocks()[block]) * splat::<Wide>(0.5);
            let balls = [(tops(block)[0] - gap, first.1), (tops(block)[1], second.1)];
            for (share, (centre, length)) in [0.97, 0.99, 0.9995]
                .into_iter()
                .flat_map(|share| balls.into_iter().cycle().take(40).map(move |ball| (share, ball)))
            {
                let distance = (met - centre).norm().at_least(splat(1e-9));
                met -= (met - centre) * ((distance - splat(length * share)).at_least(Wide::ZERO) / distance);
            }
            met
        });
        Some((other, [self.each(|block| met.blocks()[block] + gap), met]))
    }
}
