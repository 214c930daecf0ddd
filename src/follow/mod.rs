//! Follow chains: tails, hair, skirts, ropes and snakes, baked in a pass of their own after the solve.
//!
//! A chain is split into unbranched strands. Each is run through the whole clip in turn, after those
//! that carry it, and only its joints' rotations change, so bones keep their lengths.

mod constraint;
mod flesh;
mod lead;
mod obstacles;
mod path;
mod rods;
mod spec;
mod strand;
mod swing;

pub(crate) use constraint::{Constraint, ConstraintKind, NodeConstraints};
pub(crate) use flesh::JointVertices;
pub(crate) use lead::find_round;
pub use spec::{Anchor, ChainSpec, Fixed, Mode};
pub(crate) use strand::ChainGroup;

use self::lead::Leads;
use self::strand::{Strand, link_lengths};
use crate::math::{Frames, Placed, Transform, Vec3, Wide, mix, smoothstep, transform};
use crate::rig::{Capsule, JointId, StandingRig};
use crate::solve::Poses;
use crate::{Error, Result, Warning};

/// The longest that a loop's end takes to fade into its start, in seconds.
const FADE: f32 = 1.0;
/// A held end is missed if it is farther off than this share of the strand's length.
const MISSED: f32 = 0.01;
/// The most seconds of a clip times joints that follow in it.
const MOST_JOINT_SECONDS: f64 = 2e6;

/// Uneven ground, as the distance straight down to it from a point, if it is there.
pub(crate) type GroundCast<'a> = &'a dyn Fn(Vec3) -> Option<f32>;

/// Whether a clip's chains end as they start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Looping {
    /// They do if the clip ends in its first pose.
    IfClosed,
    /// Its source says that it repeats, so they do even if it only ends near its first pose.
    Declared,
    /// They start at rest.
    Never,
}

/// A rig's follow chains, ready for any number of its clips.
#[derive(Debug, Clone)]
pub(crate) struct Chains {
    strands: Vec<Strand>,
    capsules: Vec<(JointId, Capsule)>,
}

/// A way for a strand to move.
trait Mover {
    /// The seconds of a loop that it runs through before the round that is kept.
    const WARM_UP: f32;
    /// Goes through a span, and adds its [locals](Self::locals) on each frame after the first to `track`.
    fn advance(&mut self, leads: &Leads, span: usize, track: &mut Vec<Transform>);
    /// Moves it bodily, with all that it remembers.
    fn carry(&mut self, by: &Transform);
    /// Each joint's transform in its parent's frame.
    fn locals(&self) -> &[Transform];
}

impl Chains {
    /// `capsules` are the body's, each in its joint's frame. `tips` are from [`JointVertices::tips`]: without
    /// them, a joint that has no child only goes along.
    pub fn new(
        standing: &StandingRig,
        groups: &[ChainGroup],
        capsules: Vec<(JointId, Capsule)>,
        tips: &[Option<Vec3>],
    ) -> Result<Self> {
        Ok(Self { strands: strand::strands(groups, standing, tips)?, capsules })
    }

    /// Whether no joint follows.
    pub fn is_empty(&self) -> bool {
        self.strands.is_empty()
    }

    pub(crate) fn joints(&self) -> Vec<JointId> {
        self.strands.iter().flat_map(|strand| strand.joints.clone()).collect()
    }

    /// Refuses a clip of so many `seconds` if it is too long for them.
    pub fn check_length(&self, seconds: f64) -> Result<()> {
        if seconds * self.strands.iter().map(|strand| strand.joints.len() as f64).sum::<f64>() > MOST_JOINT_SECONDS {
            let message = format!("following joints times seconds is over {MOST_JOINT_SECONDS}; shorten the clip");
            return Err(Error::new(message));
        }
        Ok(())
    }

    /// Bakes the chains into poses of its rig. A held end that is missed gives a warning.
    ///
    /// If they are a window of a long clip, `earlier` has the window before it from their first frame on, baked.
    pub fn bake(
        &self,
        standing: &StandingRig,
        poses: &mut Poses,
        looping: Looping,
        terrain: Option<GroundCast>,
        earlier: Option<&Poses>,
    ) -> Vec<Warning> {
        let (timing, mut warnings) = (poses.timing(), Vec::new());
        for strand in &self.strands {
            let mut leads = Leads { strand, capsules: &self.capsules, poses, round: None };
            leads.round = leads.find_round(standing, looping);
            let locals = match strand.spec.mode {
                Mode::Swing => run(&leads, |span| swing::Swing::new(standing, &leads, span, terrain)),
                // A swing forgets how it began, but a path is kept for as long as its head stands still.
                Mode::Path => run(&leads, |span| {
                    let start = Leads { poses: earlier.unwrap_or(leads.poses), ..leads }.on(leads.frames(span).start);
                    path::Trail::new(strand, &start)
                }),
            };
            warnings.extend(missed_end(&leads, &locals));
            let count = strand.joints.len();
            let track =
                |joint| Frames::<Transform<Wide>>::from_fn(timing.frames(), |frame| locals[frame * count + joint]);
            let tracks: Vec<_> = (0..count).map(track).collect();
            poses.edit(&standing.rig, &strand.joints, false, |at| {
                transform(at.local.position(), tracks[at.index].blocks()[at.block].rotation)
            });
            if strand.spec.fixed == Fixed::End {
                poses.edit(&standing.rig, &strand.joints[..1], true, |at| tracks[0].blocks()[at.block]);
            }
        }
        warnings
    }
}

/// A strand's local transforms, frame by frame and then joint by joint. `start` begins at a span.
///
/// A loop is entered from earlier rounds of itself. Its end then fades into the end of the round
/// before, which leads into its start exactly, in speed as well as in place.
fn run<M: Mover>(leads: &Leads, start: impl FnOnce(usize) -> M) -> Vec<Transform> {
    let (timing, count) = (leads.poses.timing(), leads.strand.joints.len());
    let (steps, spans) = (timing.frames() - 1, leads.spans());
    let warm_up = leads.round.map_or(0, |_| (M::WARM_UP / leads.seconds(0)).round().max(1.0) as usize);
    let span_of = |step: usize| if warm_up == 0 { step } else { (step + spans - warm_up % spans) % spans };
    let mut mover = start(span_of(0));
    let mut locals = mover.locals().to_vec();
    for step in 0..warm_up + spans {
        mover.advance(leads, span_of(step), &mut locals);
        if let Some(round) = leads.round.filter(|_| span_of(step + 1) == 0) {
            mover.carry(&round.inverse());
        }
    }
    let early = locals.len() / count - timing.frames();
    let fade = ((FADE * timing.rate()).ceil() as usize).min(steps).min(early);
    // The end goes first, since in a short loop what it fades into is the round's own start.
    for back in 0..fade {
        let (own, earlier) = ((early + steps - back) * count, (early - back) * count);
        let share = smoothstep(fade as f32, 0.0, back as f32);
        for joint in 0..count {
            let faded = mix(&locals[own + joint], &locals[earlier + joint], share);
            locals[own + joint] = leads.strand.limited(joint, faded);
        }
        // Between two shapes that both reach a held end lie some that do not.
        if back > 0 && leads.strand.anchor.is_some() {
            swing::rejoin(leads.strand, &leads.on(steps - back), &mut locals[own..own + count]);
        }
    }
    locals.split_off(early * count)
}

fn missed_end(leads: &Leads, locals: &[Transform]) -> Option<Warning> {
    let (strand, mut points) = (leads.strand, Vec::new());
    strand.anchor?;
    let misses = locals.chunks(strand.joints.len()).enumerate().map(|(frame, locals)| {
        let lead = leads.on(frame);
        strand.points(&lead.parent, locals, &mut points);
        ((points[points.len() - 1] - lead.anchor).norm(), frame)
    });
    let (miss, frame) = misses.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let length: f32 = link_lengths(&points).sum();
    (miss > MISSED * length).then(|| {
        let name = &strand.records[0].name;
        Error::new(format!(
            "the chain from `{name}` cannot reach what holds its end: it is {miss:.3} short on frame {frame}"
        ))
    })
}
