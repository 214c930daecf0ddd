//! What a character's own file adds after the solve: MMD's helper bones and rigid bodies, and VRM's spring bones.
//!
//! Bodies and springs are stepped 60 times a second whatever the frame rate, on one thread.

mod helper_bones;
mod rigid;
mod springs;

pub(crate) use helper_bones::HelperBones;
pub(crate) use rigid::{Drive, RigidBodies, RigidBody, Shape, SpringJoint};
pub(crate) use springs::{Collider, SpringBone, SpringBones};

use crate::follow::{GroundCast, Looping, find_round};
use crate::math::{Frames, Placed, Transform, Wide, mix, smoothstep, transform};
use crate::rig::{JointId, Rig, StandingRig};
use crate::solve::Poses;
use crate::{Error, Result};

/// The length of a step in seconds. Models are tuned at this rate, and look different at any other.
const STEP: f32 = 1.0 / 60.0;
/// The steps for which the first pose is held before a clip starts.
const SETTLE_STEPS: usize = 180;
/// The steps of a loop that run before the round that is kept.
const WARM_UP_STEPS: usize = 180;
/// The most steps over which a loop's end fades into its start.
const FADE_STEPS: usize = 60;
/// The most seconds of a clip times parts that are simulated in it.
const MOST_PART_SECONDS: f64 = 2e6;

/// What a character's file says is simulated.
#[derive(Debug, Clone)]
pub(crate) enum Physics {
    Rigid(RigidBodies),
    Springs(SpringBones),
}

/// A simulation in progress. Each `pose` has the clip's world transforms, by joint.
trait Simulation {
    /// Goes on to a pose, which is at `frame` of the clip.
    fn step(&mut self, pose: &[Transform], frame: f32);
    /// Moves it bodily, with its velocities.
    fn carry(&mut self, by: &Transform);
    /// Appends the world transform of each simulated joint, in the order of the joints.
    fn read(&self, out: &mut Vec<Transform>);
}

impl Physics {
    /// The joints that it poses, in order.
    fn joints(&self) -> Vec<JointId> {
        match self {
            Self::Rigid(bodies) => bodies.joints(),
            Self::Springs(springs) => springs.joints(),
        }
    }

    /// Refuses a clip of so many `seconds` if it is too long to simulate.
    pub fn check_length(&self, seconds: f64) -> Result<()> {
        let parts = match self {
            Self::Rigid(bodies) => bodies.parts(),
            Self::Springs(springs) => springs.parts(),
        };
        if (seconds + f64::from(SETTLE_STEPS as f32 * STEP)) * parts as f64 > MOST_PART_SECONDS {
            return Err(Error::new(format!(
                "simulated parts times seconds is over {MOST_PART_SECONDS}; shorten the clip, or turn physics off"
            )));
        }
        Ok(())
    }

    /// Bakes it into poses of a rig.
    pub fn bake(&self, standing: &StandingRig, poses: &mut Poses, looping: Looping, terrain: Option<GroundCast>) {
        let (rig, joints) = (&standing.rig, self.joints());
        let Some(&first) = joints.first() else { return };
        let mut watched = match self {
            Self::Rigid(bodies) => bodies.watched(),
            Self::Springs(springs) => springs.watched(rig),
        };
        let anchors: Vec<_> = joints.iter().map(|&joint| anchor(rig, &joints, joint)).collect();
        watched.extend(anchors.iter().flatten());
        watched.sort_unstable();
        watched.dedup();
        let round = find_round(standing, poses, first, &watched, None, looping);
        let timeline = Schedule::new(poses, watched, anchors.clone(), round);
        let start = timeline.first_pose();
        let steps = match self {
            Self::Rigid(bodies) => timeline.run(bodies.start(rig, poses, &start, terrain)),
            Self::Springs(springs) => timeline.run(springs.start(rig, &start)),
        };
        let tracks: Vec<_> = (0..joints.len()).map(|index| timeline.track(&steps, index)).collect();

        let moves: Vec<_> = match self {
            Self::Rigid(bodies) => joints.iter().map(|&joint| bodies.moves(joint)).collect(),
            Self::Springs(_) => vec![false; joints.len()],
        };
        let keyed = matches!(self, Self::Rigid(_)).then(|| rigid::keyed_shares(rig, poses, &joints));
        poses.edit(rig, &joints, moves.contains(&true), |at| {
            let relative = tracks[at.index].blocks()[at.block];
            let world = anchors[at.index].map_or(relative, |anchor| at.world[anchor] * relative);
            let local = at.parent.inv_mul(&world);
            let local = transform(if moves[at.index] { local } else { at.local }.position(), local.rotation);
            match keyed.as_ref().and_then(|keyed| keyed[at.index].as_ref()) {
                Some(share) => mix(&local, &at.local, share.blocks()[at.block]),
                None => local,
            }
        });
    }
}

/// The parent of the topmost of the sorted `simulated` joints that carries a joint. Only the clip moves it.
fn anchor(rig: &Rig, simulated: &[JointId], joint: JointId) -> Option<JointId> {
    let top = rig.lineage(joint).filter(|above| simulated.binary_search(above).is_ok()).last()?;
    rig.joints()[top].parent
}

/// A clip as a whole number of steps.
struct Schedule<'a> {
    poses: &'a Poses,
    /// The joints that a simulation reads.
    watched: Vec<JointId>,
    /// For each simulated joint, the one that it is recorded against.
    anchors: Vec<Option<JointId>>,
    steps: usize,
    /// If the clip is a loop, the travel and the turn of one round.
    round: Option<Transform>,
}

impl<'a> Schedule<'a> {
    fn new(poses: &'a Poses, watched: Vec<JointId>, anchors: Vec<Option<JointId>>, round: Option<Transform>) -> Self {
        let steps = (poses.timing().duration() / f64::from(STEP)).round() as usize;
        Self { poses, watched, anchors, steps, round: round.filter(|_| steps > 0) }
    }

    /// The step that a loop is entered at, so that it has warmed up when it comes round to its start.
    fn first_step(&self) -> usize {
        self.round.map_or(0, |_| (self.steps - WARM_UP_STEPS % self.steps) % self.steps)
    }

    fn first_pose(&self) -> Vec<Transform> {
        let mut pose = vec![Transform::identity(); self.poses.driven().len()];
        self.sample(self.first_step(), &mut pose);
        pose
    }

    /// Sets the watched joints of `pose` as they are on a step, and returns that step's time in frames.
    fn sample(&self, step: usize, pose: &mut [Transform]) -> f32 {
        let timing = self.poses.timing();
        let time = timing.duration() * step as f64 / self.steps.max(1) as f64;
        self.watched.iter().for_each(|&joint| pose[joint] = self.poses.world_at(joint, time));
        let (before, share) = timing.locate(time);
        before as f32 + share
    }

    /// Each simulated joint in its anchor's frame: step by step from 0 to the last, and then joint by joint.
    fn run(&self, mut simulation: impl Simulation) -> Vec<Transform> {
        let (mut pose, mut step, count) = (self.first_pose(), self.first_step(), self.anchors.len());
        let frame = self.sample(step, &mut pose);
        for _ in 0..SETTLE_STEPS {
            simulation.step(&pose, frame);
        }
        let warm_up = self.round.map_or(0, |_| WARM_UP_STEPS);
        let mut record = Vec::with_capacity((warm_up + self.steps + 1) * count);
        self.record(&simulation, &pose, &mut record);
        for _ in 0..warm_up + self.steps {
            if let Some(round) = self.round.filter(|_| step == self.steps) {
                simulation.carry(&round.inverse());
                step = 0;
            }
            step += 1;
            let frame = self.sample(step, &mut pose);
            simulation.step(&pose, frame);
            self.record(&simulation, &pose, &mut record);
        }
        // The end of the round before leads into the start exactly, in speed as well as in place.
        let fade = FADE_STEPS.min(self.steps).min(warm_up);
        for back in 0..fade {
            let (own, earlier) = ((warm_up + self.steps - back) * count, (warm_up - back) * count);
            let share = smoothstep(fade as f32, 0.0, back as f32);
            for joint in 0..count {
                record[own + joint] = mix(&record[own + joint], &record[earlier + joint], share);
            }
        }
        record.drain(..warm_up * count);
        record
    }

    fn record(&self, simulation: &impl Simulation, pose: &[Transform], record: &mut Vec<Transform>) {
        let start = record.len();
        simulation.read(record);
        for (world, anchor) in record[start..].iter_mut().zip(&self.anchors) {
            *world = anchor.map_or(*world, |anchor| pose[anchor].inv_mul(world));
        }
    }

    /// One joint of a [run](Self::run), on the clip's frames.
    fn track(&self, steps: &[Transform], joint: usize) -> Frames<Transform<Wide>> {
        let (timing, count) = (self.poses.timing(), self.anchors.len());
        Frames::from_fn(timing.frames(), |frame| {
            let place = timing.time(frame) / timing.duration().max(1e-9) * self.steps as f64;
            let before = ((place + 1e-4) as usize).min(self.steps);
            let (own, share) = (steps[before * count + joint], (place - before as f64) as f32);
            if share > 1e-4 && before < self.steps {
                mix(&own, &steps[(before + 1) * count + joint], share)
            } else {
                own
            }
        })
    }
}
