//! Shenmue motion banks: poses of a human rig family as curves of goals and preferred rotations.
//!
//! An error in a goal moves a nearly straight knee many times as far. So the fitted curves are played
//! back through the importer and the solver, and fitted more closely wherever a joint is still off.

mod controls;
mod events;
mod fit;
mod signed;

use std::f32::consts::TAU;

use ikbake_formats::motn::{self, BankClip, Channel, CurveSequence, Extra, FRAME_RATE, Property, Sequence};

use self::controls::Setting;
pub(crate) use self::signed::{SignedBank, bank_origins};
use super::{Origin, Tolerance};
use crate::clip::{Clip, Timing};
use crate::error::suggestion;
use crate::import::{FROM_CLIP_SPACE, play_sequence, shenmue_rig};
use crate::math::{Placed, Transform, angle_between};
use crate::names::make_unique;
use crate::rig::{Bone, JointId, Rig};
use crate::solve::{Contact, Poses, solve};
use crate::{Error, Result, parallel};

/// How often the curves of a clip are fitted again at most.
const ROUNDS: usize = 5;
/// An error in a joint's angle counts as the distance that it moves a point this far away, in metres.
const LEVER: f32 = 0.1;
/// The share of the tolerance that the goal of a planted foot gets, so that it does not creep.
const PLANTED_SHARE: f32 = 0.1;
/// The game's own names have at most about half this many letters.
const LONGEST_NAME: usize = 60;
const MOST_FRAMES: usize = 0x7fff;

type ByFrame<T> = Vec<Vec<T>>;

/// One of Shenmue's human rig families, which clips are fitted to.
#[derive(Debug, Clone)]
pub struct Family {
    number: u16,
    rig: Rig,
}

/// A clip's poses as a family's controls, on the frames of a bank.
pub(crate) struct Controls<'a> {
    family: &'a Family,
    /// The clip's rig, its hips, and its joint for each of the family's that shows.
    rig: &'a Rig,
    hips: JointId,
    joints: Vec<Option<JointId>>,
    /// The clip's own frames, and the bank's.
    timings: [Timing; 2],
    settings: ByFrame<Setting>,
    /// The world transforms that those should give.
    wanted: ByFrame<Transform>,
}

/// One clip as a sequence of a bank.
#[derive(Debug, Clone)]
pub(crate) struct FittedClip {
    name: String,
    sequence: Sequence,
    extra: Option<Extra>,
    worst_error: f32,
}

impl Family {
    /// The tolerance that suits a bank: its half floats have steps of 1 mm at a metre from the origin.
    pub const USUAL_TOLERANCE: Tolerance = Tolerance(0.006);

    /// The human family with this name or number.
    pub fn named(name: &str) -> Result<Self> {
        let all = (0..motn::FAMILIES).map(|number| Ok(Self { number, rig: shenmue_rig(number)? }));
        let mut humans = all.collect::<Result<Vec<_>>>()?;
        humans.retain(|family| family.rig.joint_for(Bone::Hips).is_some());
        let is_named =
            |family: &&Self| family.rig.name().eq_ignore_ascii_case(name) || name.parse() == Ok(family.number);
        humans.iter().find(is_named).cloned().ok_or_else(|| {
            let names: Vec<_> = humans.iter().map(|family| family.rig.name()).collect();
            let hint = suggestion(name, names.iter().copied());
            Error::usage(format!("`{name}` is none of the human rig families, {}{hint}", names.join(", ")))
        })
    }

    /// The family of the clip that has this name or id in a `bank`.
    pub fn of_clip(bank: &[u8], name: &str) -> Result<Self> {
        let bank = SignedBank::read(bank)?;
        let family = bank.family_at(bank.find(name)?).and_then(|number| Self::named(&number.to_string()).ok());
        family.ok_or_else(|| Error::usage(format!("`{name}` is no human's clip, so it cannot be replaced")))
    }

    /// Its rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// No controls yet, for a clip of this `timing`. Its `rig` has this family's shown joints by name, resting as they do.
    pub(crate) fn controls<'a>(&'a self, rig: &'a Rig, timing: Timing) -> Result<Controls<'a>> {
        let frames = ((timing.duration() * f64::from(FRAME_RATE)).round() as usize + 1).max(2);
        if frames > MOST_FRAMES {
            return Err(Error::new(format!(
                "it has {frames} frames at 30 a second, and a bank's clip has at most {MOST_FRAMES}"
            )));
        }
        // A joint that `rig` leaves out goes along with the one above it.
        let named = |joint| self.rig.lineage(joint).find_map(|above| rig.joint_named(&self.rig.joints()[above].name));
        let joints = self.rig.joints().iter().enumerate().map(|(id, joint)| joint.role.and(named(id))).collect();
        let hips = rig.joint_named(&Bone::Hips.to_string()).ok_or_else(|| Error::new("its rig has no `hips`"))?;
        let timings = [timing, Timing::new(FRAME_RATE, frames)?];
        Ok(Controls { family: self, rig, hips, joints, timings, settings: Vec::new(), wanted: Vec::new() })
    }

    /// Each joint that shows, with the settings that move it.
    fn influences(&self, settings: &[Setting]) -> Vec<(JointId, Vec<usize>)> {
        let moves = |control: JointId, joint: JointId| {
            let chain = self.rig.chains().iter().find(|chain| chain.tip == control);
            self.rig.carries(chain.map_or(control, |chain| chain.links[0]), joint)
        };
        let of_joint = |joint| (0..settings.len()).filter(|&setting| moves(settings[setting].control, joint)).collect();
        self.rig.shown_joints().map(|(joint, _)| (joint, of_joint(joint))).collect()
    }

    fn sequence(&self, settings: &[Vec<Setting>], allowed: &[Vec<f32>]) -> Result<Sequence> {
        let curves = parallel::each(settings.len(), allowed.len(), |index| {
            let setting = &settings[0][index];
            let is_end =
                matches!(self.rig.joints()[setting.control].role, Some(Bone::Hand(_) | Bone::Foot(_) | Bone::Toes(_)));
            let (unit, per_metre) = match setting.property {
                Property::Translation => (1.0, 1.0),
                Property::Rotation => (TAU, 1.0 / (TAU * if is_end { LEVER } else { 2.0 * LEVER })),
            };
            let allowed: Vec<_> = allowed[index].iter().map(|metres| metres * per_metre).collect();
            [0, 1, 2].map(|axis| {
                let values = settings.iter().map(|frame| frame[index].value[axis] * FROM_CLIP_SPACE[axis] / unit);
                fit::keys(&Vec::from_iter(values), &allowed)
            })
        });
        let channels = settings[0].chunk_by(|a, b| a.control == b.control).map(|own| {
            Channel::new(own[0].control as u8, &own.iter().map(|setting| setting.property).collect::<Vec<_>>())
        });
        let sequence =
            CurveSequence::new(self.number, settings.len() as u16, channels.collect(), curves.as_flattened());
        sequence.map(Sequence::Curves).map_err(|cause| {
            Error::new(format!("{cause}; shorten the clip, or raise the tolerance")).see(&["tolerance"])
        })
    }
}

impl Controls<'_> {
    /// Goes on with the clip's next `poses`, which start on its frame `first`.
    pub fn add(&mut self, poses: &Poses, first: usize) {
        let ([own, bank], rest) = (self.timings, self.rig.rest_world());
        let (start, end) = (own.time(first), own.time(first + poses.timing().frames() - 1));
        for frame in self.settings.len()..bank.frames() {
            if bank.time(frame).min(own.duration()) > end {
                break;
            }
            let world = |joint: JointId| poses.world_at(joint, bank.time(frame) - start);
            let turn = |own: JointId| self.joints[own].map(|it| world(it).rotation * rest[it].rotation.inverse());
            let (mut settings, wanted) = controls::settings(&self.family.rig, world(self.hips).position(), turn);
            let before = self.settings.last().into_iter().flatten();
            settings.iter_mut().zip(before).for_each(|(now, before)| now.follow(before));
            self.settings.push(settings);
            self.wanted.push(wanted);
        }
    }

    /// Fits keys to them, once all the poses of the `clip` are added.
    pub fn fit(&self, clip: &Clip, contacts: &[Contact], tolerance: Tolerance) -> Result<FittedClip> {
        let Self { family, rig, settings, wanted, .. } = self;
        let frames = settings.len();
        // By setting, then by frame, in metres.
        let mut allowed = vec![vec![tolerance.0 * 0.5; frames]; settings[0].len()];
        for Contact { joint, frames: span } in contacts {
            let foot = family.rig.joint_named(&rig.joints()[*joint].name);
            let goal = settings[0]
                .iter()
                .position(|goal| foot.is_some_and(|foot| family.rig.joints()[foot].parent == Some(goal.control)));
            let [from, to] = [span.start, span.end]
                .map(|frame| ((frame as f32 * FRAME_RATE / clip.timing.rate()) as usize).min(frames));
            goal.into_iter().for_each(|goal| allowed[goal][from..to].fill(tolerance.0 * PLANTED_SHARE));
        }
        let influences = family.influences(&settings[0]);
        // A long clip may have more keys than a sequence holds, and must then be fitted more loosely.
        let mut sequence = family.sequence(settings, &allowed);
        for _ in 0..ROUNDS {
            if sequence.is_err() {
                allowed.iter_mut().flatten().for_each(|allowed| *allowed *= 1.5);
                sequence = family.sequence(settings, &allowed);
            }
        }
        let mut sequence = sequence?;
        let tighten = |sequence: &Sequence, allowed: &mut [Vec<f32>]| {
            let played = solve(&family.rig, &play_sequence(family.number, sequence)?)?;
            Result::Ok(tighten_where_off(&played, wanted, &influences, tolerance, allowed))
        };
        let mut worst_error = tighten(&sequence, &mut allowed)?;
        for _ in 0..ROUNDS {
            let closer = (worst_error > tolerance.0).then(|| family.sequence(settings, &allowed));
            let Some(Ok(closer)) = closer else { break };
            (worst_error, sequence) = (tighten(&closer, &mut allowed)?, closer);
        }
        Ok(FittedClip { name: clip.name.clone(), sequence, extra: events::extra_of(clip), worst_error })
    }
}

/// Allows less error to each setting, on the frames where a joint that it moves is too far off. Returns the worst error.
fn tighten_where_off(
    played: &Poses,
    wanted: &[Vec<Transform>],
    influences: &[(JointId, Vec<usize>)],
    tolerance: Tolerance,
    allowed: &mut [Vec<f32>],
) -> f32 {
    let mut worst_error = 0.0f32;
    for (frame, wanted) in wanted.iter().enumerate() {
        let mut blamed = vec![false; allowed.len()];
        for (joint, settings) in influences {
            let (wanted, played) = (wanted[*joint], played.world(*joint, frame));
            let turned = angle_between(wanted.rotation, played.rotation) * LEVER;
            let error = (wanted.position() - played.position()).norm().max(turned);
            worst_error = worst_error.max(error);
            settings.iter().for_each(|&setting| blamed[setting] |= error > tolerance.0);
        }
        allowed.iter_mut().zip(blamed).filter(|(_, blamed)| *blamed).for_each(|(allowed, _)| allowed[frame] *= 0.5);
    }
    worst_error
}

impl FittedClip {
    /// A clip of a bank, just as it is stored there.
    pub(crate) fn stored(name: &str, (sequence, extra): (Sequence, Option<Extra>)) -> Self {
        Self { name: name.into(), sequence, extra, worst_error: 0.0 }
    }

    /// The name that it asks for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The furthest that its curves put any joint from where it should be, in metres.
    pub fn worst_error(&self) -> f32 {
        self.worst_error
    }
}

/// A whole `bank`, with each clip marked as ikbake's copy from a `source`, so that later bakes may replace the file.
pub fn signed_copy(bank: &[u8], source: impl Into<Origin>) -> Result<Vec<u8>> {
    SignedBank::copy(bank, &source.into())?.into_bytes()
}

/// The bytes of a bank, and the names that its clips got: unique, and in plain ASCII as the game's are.
pub fn motion_bank(clips: Vec<FittedClip>) -> Result<(Vec<u8>, Vec<String>)> {
    let plain = |clip: &FittedClip| {
        clip.name
            .chars()
            .take(LONGEST_NAME)
            .map(|letter| if letter.is_ascii_graphic() { letter } else { '_' })
            .collect()
    };
    let mut names: Vec<String> = clips.iter().map(plain).collect();
    make_unique(&mut names, [""], str::to_owned);
    let mut bank = motn::Bank::default();
    for (clip, name) in clips.into_iter().zip(&names) {
        let (name, extra) = (name.clone().into_bytes(), clip.extra.is_some().then_some(bank.extras.len()));
        bank.extras.extend(clip.extra.map(Into::into));
        bank.clips.push(BankClip { name, sequence: bank.sequences.len(), extra });
        bank.sequences.push(clip.sequence.into());
    }
    Ok((bank.to_bytes()?, names))
}
