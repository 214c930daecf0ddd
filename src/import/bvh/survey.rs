//! Working out, from a sample of its frames, all that a BVH file does not say about itself.

use ikbake_formats::bvh::{Bvh, Sample};

use super::channels::{self, ChannelMap};
use super::{creature, timing};
use crate::import::calibration::calibration_frames;
use crate::import::rest_pose::figure::{self, Frame, TakeBody};
use crate::import::rest_pose::ground::{self, Foot};
use crate::import::rest_pose::t_pose;
use crate::math::{Placed, Quat, Transform, Vec3, quantile, transform};
use crate::profile::{Direction, Numbered, Positions, Profile, Rest, TakeSettings};
use crate::rig::{Bone, Joint, Rig, Side};
use crate::solve::solve;
use crate::{Error, Result};

/// A skeleton that is no humanoid and is larger than this is taken to be in centimetres.
const LARGEST_IN_METRES: f32 = 12.0;

/// A take's rig in glTF's space, and how its frames are read.
pub(super) struct TakeSetup {
    pub rig: Rig,
    pub channel_map: ChannelMap,
    pub skip_frames: usize,
    pub frame_rate: f32,
    /// All that was found or given.
    pub settings: TakeSettings,
}

impl TakeSetup {
    pub fn new(name: &str, sample: &Sample, profile: Option<&Profile>) -> Result<Self> {
        let (take, given) = (&sample.take, profile.map(Profile::take).unwrap_or_default());
        let zero = channels::zero_pose(name, take)?;
        let chosen = profile.map_or(Ok(Vec::new()), |profile| profile.bones(Numbered { rig: &zero, numbers: &[] }))?;
        let other_positions = given.positions.or_else(|| positions_by_offsets(take, false));
        let mut channel_map = ChannelMap::raw(Positions::Replace, other_positions.unwrap_or(Positions::Replace));
        let poses = solve(&zero, &channel_map.clip(name, take, 0, 30.0, &zero)?)?;

        let frame_rate = given.frame_rate.unwrap_or_else(|| timing::frame_rate(take.header.frame_time));
        let skip_frames = given.skip_frames.unwrap_or_else(|| calibration_frames(&zero, &poses));
        if skip_frames >= sample.frame_count {
            return Err(Error::new(format!("`skip_frames` leaves none of its {} frames", sample.frame_count)));
        }
        let frame = |index: usize| (0..zero.joints().len()).map(|joint| poses.world(joint, index)).collect::<Frame>();
        let kept = sample.numbers.partition_point(|&number| number < skip_frames)..sample.numbers.len();
        // The first frame goes in front, since it may be wanted as the rest pose even if it is dropped.
        let mut frames: Vec<_> = [0].into_iter().chain(kept).map(frame).collect();

        let figure = TakeBody::find(&zero, &frames[1..], &chosen);
        let zero_axes = figure.as_ref().and_then(|figure| figure.zero_axes);
        let found_up = || figure.as_ref().map_or(Direction::PlusY, |figure| figure.up(&frames[1..]));
        let up = given.up.unwrap_or_else(found_up);
        let facing = given.facing.filter(|facing| facing.vector().dot(&up.vector()) == 0.0);
        let facing = facing.unwrap_or_else(|| figure::facing(zero_axes, up));
        let axes = Quat::from_basis_unchecked(&[up.vector().cross(&facing.vector()), up.vector(), facing.vector()]);

        let on_floor = figure.as_ref().and_then(|figure| root_positions_by_floor(&zero, figure, &frames[1..], up));
        let found = || on_floor.or(other_positions).or_else(|| positions_by_offsets(take, true));
        channel_map.root_positions = given.positions.or_else(found).unwrap_or(Positions::Replace);
        let added = match channel_map.root_positions {
            Positions::Add => root_offset(take),
            Positions::Replace => Vec3::zeros(),
        };
        let upright = axes.inverse() * transform(added, Quat::identity());
        frames.iter_mut().flatten().for_each(|joint| *joint = upright * *joint);

        let extent = 2.0 * zero.leg_length();
        let found_unit = figure.as_ref().map(|figure| figure.metres_per_unit);
        let unit = given.metres_per_unit.or(found_unit).unwrap_or(if extent > LARGEST_IN_METRES { 0.01 } else { 1.0 });
        let mut settings = TakeSettings {
            metres_per_unit: Some(unit),
            up: Some(up),
            facing: Some(facing),
            positions: Some(channel_map.root_positions),
            skip_frames: Some(skip_frames),
            frame_rate: Some(frame_rate),
            ..given
        };
        let mut joints = match &figure {
            Some(figure) => stand(&zero, take, figure, &frames, &mut settings)?,
            None => stand_creature(&zero, axes.inverse(), &frames, &mut settings)?,
        };
        joints.iter_mut().for_each(|joint| joint.rest.translation.vector *= unit);
        channel_map.metres_per_unit = unit;
        channel_map.placement = transform(-Vec3::y() * settings.floor.unwrap_or_default() * unit, axes.inverse());
        let rig = Rig::tree(name, joints)?.showing_own_axes();
        Ok(Self { rig, channel_map, skip_frames, frame_rate, settings })
    }
}

/// The joints of a humanoid that stands on y = 0 over the origin. Fills in the `settings` that it decides.
fn stand(
    zero: &Rig,
    take: &Bvh,
    figure: &TakeBody,
    frames: &[Frame],
    settings: &mut TakeSettings,
) -> Result<Vec<Joint>> {
    let (first, frames) = frames.split_at(1);
    let choice = *settings.rest.get_or_insert(match figure.zero_axes {
        Some(_) => Rest::ZeroPose,
        None if settings.skip_frames > Some(0) && first[0] != zero.rest_world() => Rest::FirstFrame,
        None => Rest::Motion,
    });
    let mut rotations = match choice {
        Rest::ZeroPose => vec![figure.zero_axes.unwrap_or_default().inverse(); zero.joints().len()],
        Rest::FirstFrame => t_pose(zero, figure, first),
        Rest::Motion => t_pose(zero, figure, frames),
    };
    let feet = Side::BOTH.map(|side| Foot::new(zero, figure, side, frames));
    let has_feet = Side::BOTH.into_iter().all(|side| figure.joint(Bone::Foot(side)).is_some());
    let levelled = has_feet
        && settings.level_feet != Some(false)
        && feet.each_ref().map(|foot| foot.level(zero, &mut rotations)).contains(&true);
    settings.level_feet = Some(levelled);

    let mut joints = posed(zero, &rotations, Quat::identity());
    // A root that is only a marker on the floor stays there, and the body is moved beneath it.
    let (hips, specs) = (figure.bones[&Bone::Hips], &take.header.joints);
    let carries_body = |joint| figure.bones.values().all(|&bone| zero.carries(joint, bone));
    let can_move = |joint: usize| channels::positions(&specs[joint].channels, 0).count() == 3 && carries_body(joint);
    let root = zero.lineage(hips).last().unwrap_or(hips);
    let mover = zero.lineage(hips).find(|&joint| can_move(joint)).unwrap_or(root);
    joints[root].rest.translation.vector = Vec3::zeros();
    let rig = Rig::tree(zero.name(), joints.clone())?;

    let sole_level = ground::sole_level(&rig, figure, &feet);
    let found = || (ground::floor(&rig, figure, &feet, sole_level, frames) * 1e4).round() / 1e4 + 0.0;
    settings.floor.get_or_insert_with(found);
    let middle = figure.pair(Bone::UpperLeg, rig.rest_world()).iter().sum::<Vec3>() / 2.0;
    let parent = joints[mover].parent.map_or(Quat::identity(), |parent| rotations[parent]);
    joints[mover].rest.translation.vector -= parent.inverse() * Vec3::new(middle.x, sole_level, middle.z);
    figure.bones.iter().for_each(|(&bone, &joint)| joints[joint].role = Some(bone));
    Ok(joints)
}

/// The joints of any other body, in its zero pose after a `turn` unless that is nothing like the way that it stands.
fn stand_creature(zero: &Rig, turn: Quat, frames: &[Frame], settings: &mut TakeSettings) -> Result<Vec<Joint>> {
    let upright = posed(zero, &vec![turn; zero.joints().len()], turn);
    let usual = match settings.rest {
        Some(Rest::ZeroPose) => None,
        Some(Rest::FirstFrame) => Some(frames[0].iter().map(|joint| joint.rotation).collect()),
        Some(Rest::Motion) => creature::usual_pose(&frames[1..]),
        None => creature::usual_pose(&frames[1..]).filter(|usual| !creature::is_near(&upright, usual)),
    };
    settings.rest.get_or_insert(if usual.is_some() { Rest::Motion } else { Rest::ZeroPose });
    let Some(rotations) = usual else { return Ok(upright) };
    let mut joints = posed(zero, &rotations, turn);
    let rig = Rig::tree(zero.name(), joints.clone())?;
    creature::ground(&mut joints, &rig, &frames[1..]);
    Ok(joints)
}

/// The joints of `zero` with these world rotations at rest. The offsets of its roots are turned by `turn`.
fn posed(zero: &Rig, rotations: &[Quat], turn: Quat) -> Vec<Joint> {
    let rest = |joint: &Joint, world: Quat| -> Transform {
        match joint.parent {
            Some(parent) if rotations[parent] == world => joint.rest,
            Some(parent) => transform(joint.rest.position(), rotations[parent].inverse() * world),
            None => transform(turn * joint.rest.position(), world),
        }
    };
    zero.joints()
        .iter()
        .zip(rotations)
        .map(|(joint, &world)| Joint { rest: rest(joint, world), ..joint.clone() })
        .collect()
}

/// The part of the first root's offset that its channels stand in for or add to.
fn root_offset(take: &Bvh) -> Vec3 {
    let root = &take.header.joints[0];
    channels::positions(&root.channels, 0).map(|(axis, _)| Vec3::ith(axis, root.offset[axis])).sum()
}

/// Channels that replace an offset stay near it, and those that add to it stay near zero. Judges
/// either the roots or the other joints, and gives `None` if those have no such channels.
fn positions_by_offsets(take: &Bvh, roots: bool) -> Option<Positions> {
    let joints = take.header.joints.iter().zip(channels::first_columns(&take.header));
    let leanings = joints.filter(|(joint, _)| joint.parent.is_none() == roots).flat_map(|(joint, first)| {
        channels::positions(&joint.channels, first).filter_map(|(axis, column)| {
            let usual = quantile(take.frames().map(|frame| frame[column]), 0.5)?;
            Some(usual.abs() - (usual - joint.offset[axis]).abs())
        })
    });
    let leaning: f32 = leanings.sum();
    (leaning != 0.0).then_some(if leaning > 0.0 { Positions::Replace } else { Positions::Add })
}

/// The reading of the root's channels that puts the body nearer to the floor, if they differ in that.
fn root_positions_by_floor(zero: &Rig, figure: &TakeBody, frames: &[Frame], up: Direction) -> Option<Positions> {
    let lift = zero.rest_position(0).dot(&up.vector());
    let lowest = quantile(frames.iter().map(|frame| figure.lowest(frame, up.vector())), 0.1)?;
    let reading = if (lowest + lift).abs() < lowest.abs() { Positions::Add } else { Positions::Replace };
    (lift.abs() > 0.1 * figure.leg).then_some(reading)
}
