//! Finding where a scene's pins are, and solving its characters onto them in the order that they need.

use super::decoded::Window;
use super::rigged::Rigged;
use super::scene::{Member, Scene, ScenePin, facing, find_joint};
use crate::Result;
use crate::body::BodyRef;
use crate::import::Character;
use crate::math::{Block, Frames, Lanes, Placed, Transform, Vec3, Wide, smoothstep, splat, transform};
use crate::motion::Motion;
use crate::retarget::{Held, Pin, Retargeted, Retargeter, Surroundings};
use crate::review::MissedPin;
use crate::rig::JointId;
use crate::solve::{Driven, Poses};

const EASE_SECONDS: f32 = 0.3;
/// A pin that is on a pinned limb needs that limb solved first, and each pass settles one more such link.
const MOST_PASSES: usize = 6;

/// A point on each frame.
type Trajectory = Frames<Vec3<Wide>>;

/// The lead or a partner, with the motion that it plays.
#[derive(Clone, Copy)]
pub(super) struct Performer<'a> {
    pub rigged: &'a Rigged,
    pub retargeter: &'a Retargeter<'a>,
    pub motion: &'a Motion<'a>,
}

/// Everyone's latest poses.
pub(super) struct PinSolver<'a> {
    pub scene: &'a Scene,
    pub window: &'a Window,
    pub performers: &'a [Performer<'a>],
    pub characters: Vec<Retargeted>,
    pub props: Vec<Poses>,
}

impl PinSolver<'_> {
    pub fn solve(&mut self) -> Result<Vec<MissedPin>> {
        let (scene, pins) = (self.scene, &self.scene.pins);
        let weights = pins.iter().map(|pin| self.weight(pin)).collect::<Result<Vec<_>>>()?;
        let needs_characters = |pin: &ScenePin| match pin.on {
            Some(Member::Character(_)) => true,
            Some(Member::Prop(prop)) => scene.props[prop].holder.is_some(),
            None => false,
        };
        let pins_of = |who: usize| (0..pins.len()).filter(move |&index| pins[index].who == who);
        let passes = (1 + pins.iter().filter(|pin| needs_characters(pin)).count()).min(MOST_PASSES);
        let (mut points, mut shared) = (vec![None; pins.len()], vec![false; pins.len()]);
        for pass in 0..passes {
            for (index, pin) in pins.iter().enumerate() {
                if shared[index] || needs_characters(pin) != (pass > 0) {
                    continue;
                }
                if let Some((other, meeting)) = self.meeting(index) {
                    [points[index], points[other]] = meeting.map(Some);
                    (shared[index], shared[other]) = (true, true);
                } else {
                    points[index] = Some(self.point(pin)?);
                }
            }
            self.characters.clear();
            for (who, performer) in self.performers.iter().enumerate() {
                let own = pins_of(who).filter_map(|index| {
                    let (held, weight) = (pins[index].rule.hold.into(), weights[index].clone());
                    Some(Pin { held, point: points[index].clone()?, weight })
                });
                let ground = scene.ground.as_ref().map(|ground| &ground.0);
                let ground_before = self.window.ground_heights.get(who).copied().flatten();
                let setting =
                    Surroundings { ground, ground_before, pins: &Vec::from_iter(own), placement: self.placement(who) };
                self.characters.push(performer.retargeter.retarget_in(performer.motion, &setting)?);
            }
        }
        let mut missed = Vec::new();
        for (who, made) in self.characters.iter().enumerate() {
            let misses = pins_of(who).zip(&made.pin_misses);
            missed.extend(misses.filter_map(|(index, misses)| MissedPin::find(index + 1, misses)));
        }
        Ok(missed)
    }

    fn placement(&self, who: usize) -> Transform {
        self.scene.character(self.performers[0].rigged, who).1
    }

    fn weight(&self, pin: &ScenePin) -> Result<Frames<Wide>> {
        let Window { timing, frames, .. } = self.window;
        let (from, to) = pin.rule.frames.within(timing.frames())?;
        let ease = (pin.rule.ease.unwrap_or(EASE_SECONDS) * timing.rate()).max(1.0);
        Ok(Frames::from_fn(frames.len(), |frame| {
            let frame = (frames.start + frame) as f32;
            smoothstep(ease, 0.0, (from - frame).max(frame - to))
        }))
    }

    /// The joint that a pin is on.
    fn joint_of(&self, pin: &ScenePin) -> Result<Option<JointId>> {
        let (character, body) = match pin.on {
            Some(Member::Character(who)) => {
                let rigged = self.performers[who].rigged;
                (&rigged.character, rigged.body.as_deref().ok())
            }
            Some(Member::Prop(prop)) => (&self.scene.props[prop].character, None),
            None => return Ok(None),
        };
        pin.rule.joint.as_ref().map(|name| find_joint(character, body, name)).transpose()
    }

    fn point(&self, pin: &ScenePin) -> Result<Trajectory> {
        let (joint, at) = (self.joint_of(pin)?, Vec3::from(pin.rule.at));
        let at_rest_in = |character: &Character| {
            facing(character).rotation.inverse() * at
                + joint.map(|joint| character.skeleton().rest_position(joint)).unwrap_or_default()
        };
        let (point, carried) = match (pin.on, joint) {
            (Some(Member::Character(who)), Some(joint)) => {
                (at_rest_in(&self.performers[who].rigged.character), self.carried_by(who, joint))
            }
            (Some(Member::Prop(prop)), _) => {
                (at_rest_in(&self.scene.props[prop].character), self.carried_by_prop(prop, joint)?)
            }
            _ => (at, self.each(|_| Transform::identity())),
        };
        Ok(self.each(|block| carried.blocks()[block].place(splat(point))))
    }

    fn each<V: Block>(&self, block: impl Fn(usize) -> V + Sync) -> Frames<V> {
        Frames::from_blocks(self.window.frames.len(), block)
    }

    /// What a joint of a character does to a point of its file's rest pose, in the scene.
    fn carried_by(&self, who: usize, joint: JointId) -> Frames<Transform<Wide>> {
        let (Performer { rigged, retargeter, .. }, poses) = (self.performers[who], &self.characters[who].poses);
        let to_world = self.placement(who) * transform(Vec3::zeros(), rigged.axes());
        let skeleton = rigged.character.skeleton();
        // A joint that no clip moves goes with the nearest one above it that does.
        let posed_as = |joint| retargeter.origins().iter().position(|&origin| origin == Some(joint));
        let (to_rest, posed) = match skeleton.lineage(joint).find_map(|joint| Some((joint, posed_as(joint)?))) {
            Some((joint, posed)) => (skeleton.rest_world()[joint].inverse(), posed),
            None => (Transform::identity(), 0),
        };
        self.each(|block| {
            splat::<Transform<Wide>>(to_world) * poses.block(block)[posed] * splat::<Transform<Wide>>(to_rest)
        })
    }

    /// The same for a prop. With no `joint`, its first moving node stands for it as a whole.
    fn carried_by_prop(&self, index: usize, joint: Option<JointId>) -> Result<Frames<Transform<Wide>>> {
        let (prop, poses) = (&self.scene.props[index], &self.props[index]);
        let grip = self.scene.grip(self.performers[0].rigged, prop)?;
        let grip = grip.map(|(holder, joint, at_rest)| (self.carried_by(holder, joint), at_rest));
        let placed = |block: usize| match &grip {
            Some((holder, at_rest)) => holder.blocks()[block] * splat::<Transform<Wide>>(*at_rest),
            None => splat(prop.placement),
        };
        let joint =
            joint.or_else(|| poses.driven().iter().position(|driven| *driven != Driven::default())).unwrap_or(0);
        let to_rest = splat::<Transform<Wide>>(prop.character.skeleton().rest_world()[joint].inverse());
        Ok(self.each(|block| placed(block) * poses.block(block)[joint] * to_rest))
    }

    /// The top joint, the end and the length of the limb that a pin holds.
    fn limb(&self, pin: &ScenePin) -> Option<([JointId; 2], f32)> {
        let body = BodyRef::from(self.performers[pin.who].rigged.body.as_deref().ok()?);
        let limb = &body.figure().limbs[Held::from(pin.rule.hold).limb(body.figure())?];
        let joints = Vec::from_iter(limb.links.iter().copied().chain([limb.end?]));
        let bone = |ends: &[JointId]| (body.rig().rest_position(ends[1]) - body.rig().rest_position(ends[0])).norm();
        Some(([joints[0], limb.end?], joints.windows(2).map(bone).sum()))
    }

    /// If a pin and another hold two limbs on each other: that other, and the goals where both can reach.
    fn meeting(&self, index: usize) -> Option<(usize, [Trajectory; 2])> {
        let (pins, pin) = (&self.scene.pins, &self.scene.pins[index]);
        let holds = |a: &ScenePin, b: &ScenePin| {
            a.on == Some(Member::Character(b.who))
                && self.limb(b).is_some_and(|([_, end], _)| self.joint_of(a) == Ok(Some(end)))
        };
        let other =
            (0..pins.len()).find(|&other| other != index && holds(pin, &pins[other]) && holds(&pins[other], pin))?;
        let path = |who: usize, joint| {
            let rest = self.performers[who].rigged.character.skeleton().rest_position(joint);
            let carried = self.carried_by(who, joint);
            self.each(|block| carried.blocks()[block].place(splat(rest)))
        };
        let paths =
            |pin: &ScenePin| self.limb(pin).map(|(joints, length)| (joints.map(|it| path(pin.who, it)), length));
        let ([top, end], length) = paths(pin)?;
        let ([other_top, other_end], other_length) = paths(&pins[other])?;
        // The first limb's end is `at` from the second's.
        let gap = splat::<Vec3<Wide>>(pin.rule.at.into());
        let met = self.each(|block| {
            let mut met = (end.blocks()[block] - gap + other_end.blocks()[block]) * splat::<Wide>(0.5);
            let reaches = [(top.blocks()[block] - gap, length), (other_top.blocks()[block], other_length)];
            // A limb at its very limit would snap straight.
            for share in [0.97, 0.99, 0.9995] {
                for (centre, length) in reaches.into_iter().cycle().take(40) {
                    let distance = (met - centre).norm().at_least(splat(1e-9));
                    met -= (met - centre) * ((distance - splat(length * share)).at_least(Wide::ZERO) / distance);
                }
            }
            met
        });
        Some((other, [self.each(|block| met.blocks()[block] + gap), met]))
    }
}
