//! A strand with weight and inertia: a bead at the end of each link, stepped at a rate of its own.

use std::f32::consts::TAU;

use super::lead::{Lead, Leads};
use super::obstacles::Obstacles;
use super::rods::Rods;
use super::spec::{ChainSpec, Fixed};
use super::strand::{Strand, link_lengths};
use super::{GroundCast, Mover};
use crate::math::{Placed, Transform, Vec3, arc, smoothstep, unit_or};
use crate::rig::StandingRig;

/// In metres a second, each second.
const GRAVITY: f32 = 9.80665;
/// Steps a second come in multiples of this, which the usual frame rates divide.
const BASE_RATE: f32 = 240.0;
const MOST_RATE: f32 = 16.0 * BASE_RATE;
/// The most radians that a strand's fastest ripple may advance in a step.
const MOST_PHASE: f32 = 0.8;
/// The damping while it settles, which is about the fastest way to rest.
const SETTLING: f32 = 9.0;
/// A rope is never pulled tighter than this share of its length, where its tension would have no bound.
const TAUT: f32 = 0.9995;
/// A link is stuck in something if it is deeper in it than this share of its length.
const STUCK: f32 = 2e-3;
/// How many joints may turn to free a stuck link in one step.
const MOST_YIELDS: usize = 12;

pub(super) struct Swing<'a> {
    strand: &'a Strand,
    obstacles: Obstacles<'a>,
    rods: Rods,
    gravity: Vec3,
    /// For each link, the force that turns it back to its pose when it is at right angles to that.
    springs: Vec<f32>,
    rate: f32,
    /// The point of the world that all else is measured from, which keeps small steps exact far from home.
    origin: Vec3,
    beads: Vec<Vec3>,
    velocities: Vec<Vec3>,
    /// The moment, which ends each step with the strand's own turns in its `locals`.
    now: Lead,
    /// The clip's own `locals`.
    pose: Vec<Transform>,
    /// Where the clip has the beads, now and a step before, and where they were.
    posed: Vec<Vec3>,
    posed_before: Vec<Vec3>,
    before: Vec<Vec3>,
    lengths: Vec<f32>,
}

/// Where a strand's far end is held, as far as it reaches.
fn held_end(strand: &Strand, lead: &Lead, lengths: &[f32]) -> Vec3 {
    let reach = if strand.spec.fixed == Fixed::Both { TAUT * lengths.iter().sum::<f32>() } else { f32::INFINITY };
    lead.start() + (lead.anchor - lead.start()).cap_magnitude(reach)
}

/// Steps a second, enough for the fastest ripple that `pull` and the body's jolts can send along a strand.
///
/// `inertias` are each link's length times the mass of its bead.
fn step_rate(spec: &ChainSpec, standing: &StandingRig, pull: f32, inertias: impl Iterator<Item = f32>) -> f32 {
    // A rope that is held at both ends bears many times its weight.
    let weights = if spec.fixed == Fixed::Both { 25.0 } else { 5.0 };
    let jolts = GRAVITY / standing.metres_per_unit * spec.gravity.abs().max(1.0) * weights;
    let ripple = inertias.map(|inertia| 2.0 * ((pull + jolts) / inertia).sqrt()).fold(0.0, f32::max);
    ((ripple / MOST_PHASE / BASE_RATE).ceil() * BASE_RATE).clamp(BASE_RATE, MOST_RATE)
}

/// Bends a strand from the shape that `locals` give it until its far end is where it is held.
pub(super) fn rejoin(strand: &Strand, lead: &Lead, locals: &mut [Transform]) {
    let (mut beads, last) = (Vec::new(), strand.links.len());
    strand.points(&lead.parent, locals, &mut beads);
    let lengths: Vec<_> = link_lengths(&beads).collect();
    let is_free = |bead: usize| bead < last && (bead > 0 || strand.spec.fixed == Fixed::End);
    let mut rods = Rods::new((0..=last).map(|bead| f32::from(is_free(bead))).collect());
    beads[last] = held_end(strand, lead, &lengths);
    (0..8).for_each(|_| rods.tighten(&mut beads, &lengths));
    locals.copy_from_slice(&lead.locals);
    strand.lay(&lead.parent, locals, &mut beads, |_, [_, end], _| end);
}

impl<'a> Swing<'a> {
    /// Lets the strand settle at the start of a span, and sets it off at the speed that the body has there.
    pub fn new(standing: &StandingRig, leads: &Leads<'a>, span: usize, terrain: Option<GroundCast<'a>>) -> Self {
        let (strand, spec, lead) = (leads.strand, &leads.strand.spec, leads.on(leads.frames(span).start));
        let origin = lead.start();
        let (lead, mut beads) = (lead.moved(&(-origin).into()), Vec::new());
        strand.points(&lead.parent, &lead.locals, &mut beads);
        let lengths: Vec<_> = link_lengths(&beads).map(|length| length.max(1e-9)).collect();
        let (length, links) = (lengths.iter().sum::<f32>(), lengths.len());

        // A bead weighs as much as the link that ends at it, or as an average one if that is tiny.
        let mass = |bead: usize| (lengths[bead.saturating_sub(1)] / length).max(0.5 / links as f32);
        let is_held =
            |bead: usize| (bead == 0 && spec.fixed != Fixed::End) || (bead == links && spec.fixed != Fixed::Start);
        let rods = Rods::new((0..=links).map(|bead| if is_held(bead) { 0.0 } else { 1.0 / mass(bead) }).collect());
        // Stiffness is a pull along each link's own pose, on all that hangs from it. Like gravity on a
        // hanging chain, that sways it as a pendulum of this length, from its whole for one link to 0.69 for many.
        let pull = (TAU * spec.stiffness).powi(2) * length * (0.69 + 0.31 / links as f32);
        let springs = (0..links).map(|link| pull * (link + 1..=links).map(mass).sum::<f32>()).collect();
        let gravity = -standing.up() * spec.gravity * GRAVITY / standing.metres_per_unit;
        let rate = step_rate(spec, standing, pull, (0..links).map(|link| mass(link + 1) * lengths[link]));

        let mut swing = Self {
            strand,
            obstacles: Obstacles::new(strand, standing, leads.capsules, terrain),
            rods,
            gravity,
            springs,
            rate,
            origin,
            velocities: vec![Vec3::zeros(); beads.len()],
            now: lead.clone(),
            pose: Vec::new(),
            posed: beads.clone(),
            posed_before: beads.clone(),
            before: beads.clone(),
            beads,
            lengths,
        };
        swing.settle(&lead);
        let later = leads.poses.position(strand.joints[0], leads.frames(span).end);
        let velocity =
            (later - leads.poses.position(strand.joints[0], leads.frames(span).start)) / leads.seconds(span).max(1e-6);
        swing.velocities.iter_mut().for_each(|own| *own += velocity);
        swing
    }

    fn settle(&mut self, lead: &Lead) {
        // A far end needs time to get from where the clip has it to where it is held.
        let seconds = self.strand.spec.settle.max(if self.strand.spec.end_at.is_some() { 1.0 } else { 0.0 });
        let (steps, tip) = ((seconds * self.rate) as usize, self.beads[self.beads.len() - 1]);
        for step in 0..steps {
            if step % 8 == 0 {
                self.obstacles.look_around(self.origin, [lead; 4], &self.beads, &self.velocities, 8.0 / self.rate);
            }
            self.now.locals.copy_from_slice(&lead.locals);
            self.now.anchor = tip.lerp(&lead.anchor, smoothstep(0.0, 0.5, step as f32 / steps as f32));
            self.step(1.0 / self.rate, [0.0, 1.0, 0.0, 0.0], SETTLING);
        }
    }

    /// Moves on to `self.now`, which these weights of its knots give.
    fn step(&mut self, seconds: f32, weights: [f32; 4], least_damping: f32) {
        let (spec, last) = (&self.strand.spec, self.beads.len() - 1);
        std::mem::swap(&mut self.posed, &mut self.posed_before);
        self.strand.points(&self.now.parent, &self.now.locals, &mut self.posed);
        self.lengths.clear();
        self.lengths.extend(link_lengths(&self.posed));
        self.before.copy_from_slice(&self.beads);
        self.spring_back(seconds);

        let kept = [spec.damping.max(least_damping), spec.drag].map(|rate| (-rate * seconds).exp());
        for (index, bead) in self.beads.iter_mut().enumerate() {
            let carried = (self.posed[index] - self.posed_before[index]) / seconds;
            let velocity = (carried + (self.velocities[index] - carried) * kept[0]) * kept[1] + self.gravity * seconds;
            *bead += velocity * seconds;
        }
        if spec.fixed != Fixed::End {
            self.beads[0] = self.posed[0];
        }
        let held_end = held_end(self.strand, &self.now, &self.lengths);
        if spec.fixed != Fixed::Start {
            self.beads[last] = held_end;
        }
        for _ in 0..2 {
            for index in (0..=last).filter(|&index| self.rods.lightness[index] > 0.0) {
                self.obstacles.land(index, &mut self.beads[index], self.before[index]);
            }
            self.rods.tighten(&mut self.beads, &self.lengths);
        }

        self.lay(weights);
        if spec.fixed == Fixed::End {
            let missed = held_end - self.beads[last];
            self.beads.iter_mut().for_each(|bead| *bead += missed);
            self.now.locals[0].translation.vector = self.now.parent.localize(self.beads[0]);
        }
        for ((velocity, bead), before) in self.velocities.iter_mut().zip(&self.beads).zip(&self.before) {
            *velocity = (bead - before) / seconds;
        }
    }

    /// Lays the bones along the beads, and moves the beads to where limits and obstacles leave them.
    fn lay(&mut self, weights: [f32; 4]) {
        let Self { strand, obstacles, now, beads, pose, .. } = self;
        pose.clone_from(&now.locals);
        let mut lay = |beads: &mut [Vec3]| {
            now.locals.copy_from_slice(pose);
            strand.lay(&now.parent, &mut now.locals, beads, |link, ends, length| {
                obstacles.clear(link, ends, length, weights)
            });
        };
        lay(beads);
        // A joint at its limit cannot get its link clear, so the joints before it are turned, one by one.
        for attempt in 0..if strand.is_limited() { MOST_YIELDS } else { 0 } {
            let stuck = obstacles
                .deepest(beads, weights)
                .filter(|(link, _, push)| *link > 0 && push.norm() > STUCK * self.lengths[*link]);
            let Some((link, point, push)) = stuck else { break };
            let joint = link - 1 - attempt % link;
            let (pivot, lever) = (beads[joint], point - beads[joint]);
            let leverage = lever.normalize().cross(&push.normalize()).norm_squared().max(0.1);
            let turn = arc(lever, lever + push / leverage);
            beads[joint + 1..].iter_mut().for_each(|bead| *bead = pivot + turn * (*bead - pivot));
            lay(beads);
        }
    }

    /// Turns each link toward its direction in the pose, by pushing its two beads opposite ways.
    fn spring_back(&mut self, seconds: f32) {
        let (slack_sin, slack_cos) = self.strand.spec.slack.to_radians().sin_cos();
        for (link, &spring) in self.springs.iter().enumerate().filter(|(_, spring)| **spring > 0.0) {
            let [own, posed] =
                [&self.beads, &self.posed_before].map(|points| unit_or(points[link + 1] - points[link], Vec3::y()));
            let (cos, across) = (own.dot(&posed), posed - own * own.dot(&posed));
            // The sine of the angle that is left beyond the slack.
            let beyond = (across.norm() * slack_cos - cos * slack_sin).max(0.0);
            let push = unit_or(across, Vec3::zeros()) * (spring * beyond * seconds);
            self.velocities[link + 1] += push * self.rods.lightness[link + 1];
            self.velocities[link] -= push * self.rods.lightness[link];
        }
    }

    fn move_by(&mut self, by: &Transform) {
        self.beads.iter_mut().chain(&mut self.posed).for_each(|point| *point = by.place(*point));
        self.velocities.iter_mut().for_each(|velocity| *velocity = by.rotation * *velocity);
    }
}

impl Mover for Swing<'_> {
    const WARM_UP: f32 = 4.0;

    fn advance(&mut self, leads: &Leads, index: usize, track: &mut Vec<Transform>) {
        let origin = leads.poses.position(self.strand.joints[0], leads.frames(index).start);
        let (span, timing) = (leads.span(index, origin), leads.poses.timing());
        // Where a loop does not quite close, the strand jumps with the body and takes no jolt from it.
        self.move_by(&(span.knots[1].start() - self.posed[0]).into());
        self.strand.points(&span.knots[1].parent, &span.knots[1].locals, &mut self.posed);
        self.origin = origin;
        self.obstacles.look_around(origin, span.knots.each_ref(), &self.beads, &self.velocities, span.seconds);
        let mut done = 0.0;
        for frame in span.frames.clone() {
            let seconds = timing.time(frame + 1) - timing.time(frame);
            let steps = (seconds * f64::from(self.rate) - 0.01).ceil().max(1.0);
            for _ in 0..steps as usize {
                done += seconds / steps;
                let weights = span.weights(done as f32 / span.seconds);
                self.now.mix(&span.knots, weights);
                self.step((seconds / steps) as f32, weights, 0.0);
            }
            track.extend_from_slice(&self.now.locals);
        }
    }

    fn carry(&mut self, by: &Transform) {
        self.move_by(&Transform::from_parts(Default::default(), by.rotation));
    }

    fn locals(&self) -> &[Transform] {
        &self.now.locals
    }
}
