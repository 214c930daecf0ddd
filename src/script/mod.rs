//! Pose scripts on a rig: as a clip, as an offset on every frame of one, or as a correction to a reference pose.

mod figure;
mod limb;
mod offset;
mod pose;
mod posing;

use std::collections::BTreeMap;

pub use figure::figure;
pub use ikbake_formats::pose::Script;
use ikbake_formats::pose::{Action, Command};
pub(crate) use offset::{Offset, reference_turns};
pub use pose::Refusal;
pub use posing::Posing;

use self::pose::{ScriptJoints, ScriptPose, error_at};
use crate::clip::{Clip, PointTrack, RotationTrack, Timing};
use crate::math::{Frames, Placed, Quat, Transform, Vec3, splat};
use crate::rig::StandingRig;
use crate::solve::{Poses, check_size};
use crate::{Error, Result, Warning};

/// The frame rates that a script may get. It takes the first that has a frame on every key.
const RATES: [f32; 8] = [30.0, 40.0, 50.0, 60.0, 100.0, 120.0, 200.0, 1000.0];

fn commands(script: &Script) -> impl Iterator<Item = &Command> {
    script.lines.iter().flatten()
}

fn moves_figure(script: &Script) -> bool {
    commands(script).any(|command| matches!(command.action, Action::Figure(_)))
}

/// Whether a script names limbs, and all of them as a humanoid's.
pub(crate) fn is_for_humanoids(script: &Script) -> bool {
    let limbs = commands(script).filter_map(|command| match &command.action {
        Action::Limb { limb, .. } => Some(limb::is_anatomical(limb)),
        _ => None,
    });
    limbs.reduce(|all, next| all && next).unwrap_or(false)
}

/// The frames of a script's clip.
pub fn timing(script: &Script) -> Result<Timing> {
    let steps = || script.keys.iter().map(|key| key.seconds);
    let hits_every_key =
        |rate: &f32| steps().map(|step| step * f64::from(*rate)).all(|frames| (frames - frames.round()).abs() < 1e-6);
    let fine_enough = || (1.0 / steps().fold(1.0 / 120.0, f64::min)).round() as f32;
    Timing::lasting(RATES.into_iter().find(hits_every_key).unwrap_or_else(fine_enough), steps().sum())
}

/// Plays a script on a subject, at an even pace from each key to the next.
///
/// Each command that a limit refuses gives one warning. A limb that the subject lacks is an error.
pub fn clip(script: &Script, name: &str, standing: &StandingRig) -> Result<(Clip, Vec<Warning>)> {
    let (limbs, timing, rig) = (ScriptJoints::of(script, standing)?, timing(script)?, &standing.rig);
    check_size(timing, rig.joints().len())?;
    let body_roots = if moves_figure(script) { &standing.body_roots[..] } else { &[] };
    let mut tracks = BTreeMap::<_, Vec<Transform>>::new();

    let (mut from, mut to) = (ScriptPose::start(&limbs, true), ScriptPose::start(&limbs, true));
    let (mut keys, mut span, mut refused) = (script.keys.iter().peekable(), 0.0..0.0, BTreeMap::new());
    for frame in 0..timing.frames() {
        let time = timing.time(frame);
        while let Some(key) = keys.next_if(|_| span.end < time) {
            from.clone_from(&to);
            span = span.end..span.end + key.seconds;
            for (index, command) in script.lines[key.line].iter().enumerate() {
                if let Some(Refusal { message: why, .. }) = to.run(&command.action, &limbs, true) {
                    let warning =
                        || error_at(command, format!("`{}` is not applied on `{}`: {why}", command.action, rig.name()));
                    refused.entry((key.line, index)).or_insert_with(warning);
                }
            }
        }
        let pose = from.toward(&to, if span.is_empty() { 0.0 } else { (time - span.start) / (span.end - span.start) });
        for (joint, local) in pose.locals(&limbs, body_roots, standing) {
            tracks.entry(joint).or_default().push(local);
        }
    }

    let mut clip = Clip::new(name, timing);
    for (joint, track) in tracks {
        let rotations = Frames::from_fn(track.len(), |frame| -> Quat { track[frame].rotation });
        clip.rotations.push((joint, RotationTrack::Frames(rotations)));
        if body_roots.contains(&joint) {
            let places = Frames::from_fn(track.len(), |frame| -> Vec3 { track[frame].position() });
            clip.translations.push((joint, PointTrack::Frames(places)));
        }
    }
    Ok((clip, refused.into_values().collect()))
}

/// Puts each detached joint of a script's poses on the joint that it belongs on, as if it were its child.
pub(crate) fn attach(standing: &StandingRig, poses: &mut Poses) {
    let rig = &standing.rig;
    for &(joint, leader) in &standing.detached {
        let offset: Transform<_> = splat(rig.rest_world()[leader].inverse() * rig.rest_world()[joint]);
        let rest = splat::<Quat<_>>(rig.joints()[joint].rest.rotation.inverse());
        let is_body_root = standing.body_roots.contains(&joint);
        poses.edit(rig, &[joint], true, |at| {
            let own_turn = if is_body_root { Quat::identity() } else { rest * at.local.rotation };
            at.parent.inverse() * at.world[leader] * offset * own_turn
        });
    }
}

/// Reads commands that were given as an option, and not as a file.
pub(crate) fn parse(commands: &str) -> Result<Script> {
    Script::read(commands.as_bytes()).map_err(Error::from)
}
