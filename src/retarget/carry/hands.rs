//! Giving a shape to fingers that a clip does not move.

use super::turns::Turns;
use crate::body::Humanoid;
use crate::body::figure::Region;
use crate::body::figure::view::Seen;
use crate::clip::Event;
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, about, angle_between, arc, blend, reflected, splat};
use crate::motion::Motion;
use crate::retarget::HandShape;
use crate::rig::{Bone, Finger, JointId, Segment, Side};

/// How far each of a finger's joints bends in a fist, from the knuckle out.
const FIST_DEGREES: [f32; 3] = [82.0, 98.0, 58.0];
/// Where each bone of a left thumb points in the reference pose, and in a fist.
const STRAIGHT_THUMB: Vec3 = Vec3::new(1.0, 0.0, 1.0);
const FIST_THUMB: [Vec3; 3] =
    [Vec3::new(0.68, -0.58, 0.45), Vec3::new(0.78, -0.6, -0.18), Vec3::new(0.4, -0.35, -0.85)];
/// A `handShape` event counts its shapes from flat up to this one, a fist. The next one points.
const EVENT_FIST: u8 = 8;
/// The frames a second that it counts its blend in.
const EVENT_RATE: f32 = 30.0;

/// How far each finger is closed, from the thumb out: 0 is straight, and 1 is as in a fist.
type Curls = nalgebra::SVector<f32, 5>;

impl HandShape {
    fn curls(self) -> Curls {
        Curls::from(match self {
            Self::Auto | Self::Relaxed | Self::Rest => [0.35, 0.17, 0.22, 0.27, 0.32],
            Self::Fist => [1.0; 5],
            Self::Grip => [0.75, 0.6, 0.66, 0.69, 0.72],
            Self::Open => [0.0; 5],
            Self::Point => [1.0, 0.03, 1.0, 1.0, 1.0],
        })
    }
}

/// Shapes the fingers of one of the `target`'s hands. `ids` has the joint to solve for each of its skeleton's.
pub(super) fn shape_hand(
    turns: &mut Turns,
    motion: &Motion,
    target: &Humanoid,
    ids: &[JointId],
    side: Side,
    shape: HandShape,
) {
    let joints_of = |finger| Segment::ALL.map(|segment| target.bone(Bone::Finger(side, finger, segment)));
    let has_fingers = Finger::ALL.into_iter().flat_map(joints_of).any(|joint| joint.is_some());
    if shape == HandShape::Rest || !has_fingers {
        return;
    }
    let (view, is_auto) = (&motion.view, shape == HandShape::Auto);
    let cues = if is_auto { cues(motion, side) } else { Vec::new() };
    let is_free = |finger: &Finger| {
        let is_modelled_curled = cues.is_empty() && rests_curled(target, side, *finger);
        !is_auto || !(is_moved(motion, side, *finger) || is_modelled_curled)
    };
    let fingers = Vec::from_iter(Finger::ALL.into_iter().filter(is_free));
    if fingers.is_empty() {
        return;
    }

    let by_frame = (!cues.is_empty()).then(|| play(&cues, motion));
    let flat = (is_auto || shape == HandShape::Relaxed).then(|| flatness(motion, side)).flatten();
    let hand = view.each(|block| turns.of(target.arms[side as usize].end, block));
    for finger in fingers {
        let mut curl = match &by_frame {
            Some(by_frame) => Frames::from_fn(view.frames(), |frame| by_frame[frame][finger as usize]),
            None => view.each(|_| splat::<Wide>(shape.curls()[finger as usize])),
        };
        if let Some(flat) = &flat {
            // A fist on the floor stays a fist.
            let gives = |curl: Wide| crate::math::smoothstep(0.8, 0.5, curl);
            curl.update(|block, curl| *curl *= Wide::ONE - flat.blocks()[block] * gives(*curl));
        }
        for (segment, joint) in joints_of(finger).into_iter().enumerate() {
            let Some(joint) = joint else { continue };
            let (reference, bend) = (target.reference_rotation(joint), bender(side, finger, segment));
            let rotation = |curl: Wide| bend(curl) * splat::<Quat<Wide>>(reference);
            let constant = (by_frame.is_none() && flat.is_none()).then(|| rotation(curl.blocks()[0]));
            let track = view.each(|it| hand.blocks()[it] * constant.unwrap_or_else(|| rotation(curl.blocks()[it])));
            turns.insert(joint, ids[joint], reference, track);
        }
    }
}

/// From a finger's curl to the turn of one of its bones, beside the hand's.
fn bender(side: Side, finger: Finger, segment: usize) -> impl Fn(Wide) -> Quat<Wide> + Sync {
    let (mut thumb, mut direction) = (Quat::identity(), STRAIGHT_THUMB);
    for &next in &FIST_THUMB[..=segment] {
        (thumb, direction) = (arc(direction, next) * thumb, next);
    }
    let thumb = reflected(thumb, Vec3::new(side.sign(), 1.0, 1.0));
    let angle = -side.sign() * FIST_DEGREES[..=segment].iter().sum::<f32>().to_radians();
    move |curl| match finger {
        Finger::Thumb => blend(Quat::identity(), splat(thumb), curl),
        _ => about(splat(Vec3::z()), curl * splat(angle)),
    }
}

/// Whether the source moves a finger. One joint alone is a marker on the back of a captured hand.
fn is_moved(motion: &Motion, side: Side, finger: Finger) -> bool {
    let Some(source) = motion.body.humanoid() else { return false };
    let joints = Segment::ALL.into_iter().filter_map(|segment| source.bone(Bone::Finger(side, finger, segment)));
    joints.filter(|&joint| motion.view.drives(joint)).count() > usize::from(!source.figure.has_skin)
}

/// Whether a finger is modelled more closed than a relaxed one, as round a weapon.
fn rests_curled(target: &Humanoid, side: Side, finger: Finger) -> bool {
    let finger = if finger == Finger::Thumb { Finger::Middle } else { finger };
    let turn = target.bone_turns.get(&Bone::Finger(side, finger, Segment::Middle));
    turn.is_some_and(|&turn| angle_between(turn, Quat::identity()) > 0.45 * FIST_DEGREES[1].to_radians())
}

/// How far a hand is pressed flat, from 0 to 1, by the floor, the body or the other hand. `None` is never.
fn flatness(motion: &Motion, side: Side) -> Option<Frames<Wide>> {
    let (touches, figure) = (motion.touches(), motion.view.figure);
    let hand = Region::End(figure.legs().len() + side as usize);
    let on_floor = touches.resting.iter().filter(|it| it.region == hand).map(|it| &it.weight);
    let pairs = figure.pairs.iter().zip(&touches.holds).filter(|(pair, _)| {
        let [mover, collider] = [pair.mover, pair.collider].map(|part| figure.parts[part].region);
        matches!(collider, Region::End(_)) && (mover == hand || collider == hand)
    });
    let weights = Vec::from_iter(on_floor.chain(pairs.filter_map(|(_, hold)| hold.touch.as_ref())));
    (!weights.is_empty()).then(|| {
        let most = |block: usize| weights.iter().fold(Wide::ZERO, |most, it| most.at_least(it.blocks()[block]));
        let mut flat = motion.view.each(most);
        motion.timeline.envelope(&mut flat, 0.1);
        flat
    })
}

/// A change of shape that an event asks for.
struct Cue {
    time: f32,
    seconds: f32,
    curls: Curls,
}

fn cues(motion: &Motion, side: Side) -> Vec<Cue> {
    let side = if matches!(motion.view.seen, Seen::Mirrored) { side.opposite() } else { side };
    let cue = |event: &Event| {
        let &[own_side, shape, _, low, high] = &event.data[..] else { return None };
        let curls = match shape {
            ..=EVENT_FIST => Curls::repeat(f32::from(shape) / f32::from(EVENT_FIST)),
            _ if shape == EVENT_FIST + 1 => HandShape::Point.curls(),
            _ => return None,
        };
        let seconds = f32::from(i16::from_le_bytes([low, high]).max(1)) / EVENT_RATE;
        (own_side == side as u8).then_some(Cue { time: event.time, seconds, curls })
    };
    motion.clip.events.iter().filter(|event| event.kind == Event::HAND_SHAPE).filter_map(cue).collect()
}

/// The curls on each frame. A loop starts as it ends, and any other clip in the shape that it asks for at once.
fn play(cues: &[Cue], motion: &Motion) -> Vec<Curls> {
    let timing = motion.timing();
    let starting = |mut curls: Curls| {
        let (mut coming, mut blending) = (cues.iter().peekable(), None);
        Vec::from_iter((0..timing.frames()).map(|frame| {
            let time = timing.time(frame) as f32;
            while let Some(cue) = coming.next_if(|cue| cue.time <= time) {
                blending = Some((curls, cue));
            }
            if let Some((from, cue)) = blending {
                curls = from.lerp(&cue.curls, ((time - cue.time) / cue.seconds).min(1.0));
            }
            curls
        }))
    };
    let at_once = cues.iter().rfind(|cue| cue.time <= 1.5 / EVENT_RATE);
    let mut curls = starting(at_once.map_or(HandShape::Relaxed.curls(), |cue| cue.curls));
    if motion.timeline.looped {
        curls = starting(curls[timing.frames() - 1]);
        curls[timing.frames() - 1] = curls[0];
    }
    curls
}
