//! A MOTN sequence as a [`Clip`].

use ikbake_formats::motn::{self, BakedSequence, CurveSequence, Extra, FRAME_RATE, Property, Sequence, Setup};

use super::control::ControlKind;
use super::rig::{self, FROM_CLIP_SPACE, FamilyRig};
use crate::clip::{Clip, Curve, Event, Goal, Key, PointTrack, RotationTrack, Timing};
use crate::math::angle_between;
use crate::rig::Rig;
use crate::{Error, Result};

/// What the types of event are called. The others go by their numbers.
const EVENT_NAMES: [(u8, &str); 6] = [
    (motn::Event::MARKER, "marker"),
    (motn::Event::SOUND, "sound"),
    (motn::Event::SOUND, FOOTSTEP),
    (motn::Event::HAND_SHAPE, Event::HAND_SHAPE),
    (motn::Event::FIGHT_CONTROL, "fightControl"),
    (motn::Event::RANDOM_SOUND, "randomSound"),
];
const FOOTSTEP: &str = "footstep";
const UNNAMED_EVENT: &str = "shenmue0x";

type Triple = [Option<Curve>; 3];

/// The curves of each control, in glTF's space.
struct Keyed<'a> {
    family: &'a FamilyRig,
    mirrored: bool,
    baked: bool,
    translations: Vec<Triple>,
    rotations: Vec<Triple>,
}

/// Converts a sequence that keys only controls that its family has.
pub(super) fn convert(
    name: &str,
    sequence: &Sequence,
    extra: Option<&Extra>,
    rig: &Rig,
    family: &FamilyRig,
) -> Result<Clip> {
    let has = |opcode| extra.is_some_and(|extra| extra.has(opcode));
    let mut keyed = Keyed {
        family,
        mirrored: has(Setup::MIRROR),
        baked: matches!(sequence, Sequence::Baked(_)),
        translations: vec![Triple::default(); family.controls.len()],
        rotations: vec![Triple::default(); family.controls.len()],
    };
    let frame_count = match sequence {
        Sequence::Curves(curves) => keyed.add_curves(curves),
        Sequence::Baked(baked) => keyed.add_baked(baked)?,
        Sequence::Object { .. } => return Err(Error::new("it animates an object, in a layout that is not known")),
    };
    let mut clip = Clip::new(name, Timing::new(FRAME_RATE, frame_count.into())?);
    keyed.into_tracks(rig, &mut clip);
    // Banks have no general loop flag. Their naming convention marks the rest.
    clip.looping = has(Setup::CYCLE) || name.ends_with("_LP");
    clip.events = extra.map_or(Vec::new(), events);
    Ok(clip)
}

impl Keyed<'_> {
    /// Adds a curve whose keys are in clip space. Mirroring and the change of space are both linear.
    fn add(&mut self, control: usize, property: Property, axis: usize, keys: impl Iterator<Item = Key>) {
        let (control, (scale, shift)) = match (self.mirrored, property) {
            (false, _) => (control, (1.0, 0.0)),
            (true, Property::Translation) => (self.family.mirrors[control], (if axis == 0 { -1.0 } else { 1.0 }, 0.0)),
            (true, Property::Rotation) => {
                (self.family.mirrors[control], self.family.controls[control].part.mirrored_angles(self.baked)[axis])
            }
        };
        let (scale, shift) = (scale * FROM_CLIP_SPACE[axis], shift * FROM_CLIP_SPACE[axis]);
        let triples = if property == Property::Translation { &mut self.translations } else { &mut self.rotations };
        triples[control][axis] = Some(Curve::hermite(keys.map(|key| Key {
            frame: key.frame,
            value: key.value * scale + shift,
            slope_in: key.slope_in * scale,
            slope_out: key.slope_out * scale,
        })));
    }

    fn add_curves(&mut self, sequence: &CurveSequence) -> u16 {
        sequence.for_each_curve(|control, property, axis, keys| {
            let per_frame = |key: &motn::Key| Key {
                frame: key.frame.into(),
                value: key.value,
                slope_in: key.slope_in * FRAME_RATE.recip(),
                slope_out: key.slope_out * FRAME_RATE.recip(),
            };
            self.add(control, property, axis, keys.iter().map(per_frame));
        });
        sequence.frame_count()
    }

    fn add_baked(&mut self, sequence: &BakedSequence) -> Result<u16> {
        let stored =
            self.family.controls.iter().enumerate().filter(|(index, _)| (sequence.stored | 1) >> index & 1 == 1);
        let columns: Vec<_> = stored
            .flat_map(|(index, control)| {
                let z_only =
                    matches!(control.part, ControlKind::Forearm(_) | ControlKind::Shin(_) | ControlKind::Tail2);
                (if z_only { 2..3 } else { 0..3 }).map(move |axis| (index, axis))
            })
            .collect();
        if 6 + 2 * columns.len() != usize::from(sequence.frame_size) {
            return Err(Error::new("the size of its frames does not match the controls that it stores"));
        }
        for axis in 0..3 {
            let values: Vec<_> = sequence.frames().map(|(position, _)| position[axis]).collect();
            self.add(0, Property::Translation, axis, straight_keys(&values));
        }
        for (column, (control, axis)) in columns.into_iter().enumerate() {
            // Unwinding makes each step go the short way round.
            let unwound = sequence.frames().scan(0i32, |angle, (_, angles)| {
                *angle += i32::from(angles[column].wrapping_sub(*angle as i16));
                Some(*angle as f32 / 65536.0)
            });
            self.add(control, Property::Rotation, axis, straight_keys(&unwound.collect::<Vec<_>>()));
        }
        Ok(sequence.frame_count)
    }

    /// The point that a control's translation curves give, if it has any.
    fn take_point(&mut self, control: usize) -> Option<PointTrack> {
        let default = rig::point(self.family.controls[control].offset);
        fill(&mut self.translations[control], default.into()).map(PointTrack::Curves)
    }

    fn take_rotation(&mut self, control: usize) -> RotationTrack {
        let spec = &self.family.controls[control];
        let keeps_default =
            !self.baked || matches!(spec.part, ControlKind::Pelvis | ControlKind::HipMount(_) | ControlKind::Neck);
        let angles = if keeps_default { spec.angles } else { [0; 3] };
        let turns = rig::point(angles.map(|angle| f32::from(angle) / 65536.0));
        match fill(&mut self.rotations[control], turns.into()) {
            Some(curves) => RotationTrack::BinaryAngles(curves),
            None if angles == [0; 3] => RotationTrack::Constant(crate::math::Quat::identity()),
            None => RotationTrack::Constant(rig::rotation(angles)),
        }
    }

    fn into_tracks(mut self, rig: &Rig, clip: &mut Clip) {
        clip.translations.extend(self.take_point(0).map(|track| (0, track)));
        let mut settled = vec![false; self.family.controls.len()];
        for (id, chain) in rig.chains().iter().enumerate() {
            settled[chain.tip] = true;
            if let Some(point) = self.take_point(chain.tip) {
                // The base's rotation only steers the chain: it is the first bone's preferred rotation.
                let base = chain.links[0] - 1;
                clip.rotations.push((chain.links[0], self.take_rotation(base)));
                clip.goals.push(Goal::new(id, point));
                settled[base..chain.tip].fill(true);
            }
        }
        for control in (0..settled.len()).filter(|&control| !settled[control]) {
            let track = self.take_rotation(control);
            let in_world = matches!(self.family.controls[control].part, ControlKind::Foot(_));
            let rest = rig.joints()[control].rest.rotation;
            if in_world || !matches!(track, RotationTrack::Constant(held) if angle_between(held, rest) < 1e-6) {
                clip.rotations.push((control, track));
            }
        }
    }
}

/// Takes a triple that has any curve, with `defaults` on its other axes.
fn fill(triple: &mut Triple, defaults: [f32; 3]) -> Option<[Curve; 3]> {
    let keyed = triple.iter().any(Option::is_some);
    keyed.then(|| std::array::from_fn(|axis| triple[axis].take().unwrap_or_else(|| Curve::constant(defaults[axis]))))
}

/// Keys that join a value a frame with straight lines.
fn straight_keys(values: &[f32]) -> impl Iterator<Item = Key> {
    values.iter().enumerate().map(|(frame, &value)| Key {
        frame: frame as f32,
        value,
        slope_in: value - values[frame.saturating_sub(1)],
        slope_out: values.get(frame + 1).map_or(0.0, |next| next - value),
    })
}

fn events(extra: &Extra) -> Vec<Event> {
    let named = extra.events.iter().filter(|event| event.kind != motn::Event::END).map(|event| Event {
        time: f32::from(event.frame) / FRAME_RATE,
        frame: event.frame.into(),
        kind: match (event.kind, event.data.as_slice()) {
            (motn::Event::SOUND, [_, 0..=7, 0, 0, 1]) => FOOTSTEP.into(),
            (kind, _) => match EVENT_NAMES.iter().find(|(known, _)| *known == kind) {
                Some(&(_, name)) => name.into(),
                None => format!("{UNNAMED_EVENT}{kind:02x}").into(),
            },
        },
        data: event.data.clone(),
        foot: None,
    });
    let mut events: Vec<_> = named.collect();
    events.sort_by_key(|event| event.frame);
    events
}

/// The type that a bank stores an event of this kind as, if it has one.
pub(crate) fn event_type(kind: &str) -> Option<u8> {
    let named = EVENT_NAMES.iter().find(|(_, name)| *name == kind).map(|&(number, _)| number);
    named.or_else(|| u8::from_str_radix(kind.strip_prefix(UNNAMED_EVENT)?, 16).ok())
}
