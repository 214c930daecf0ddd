//! A strand that keeps to the path that its first joint has taken.

use std::collections::VecDeque;

use super::Mover;
use super::lead::{Lead, Leads};
use super::strand::{Strand, link_lengths};
use crate::math::{Placed, Transform, Vec3, unit_or};

/// The path keeps a point this often, as a share of the strand's length.
const SPACING: f32 = 1e-3;
/// The head is backing up if the cosine between its move and its first link is above this.
const REVERSING: f32 = 0.7;

pub(super) struct Trail<'a> {
    strand: &'a Strand,
    /// The path, from the newest point back. Beyond its end it goes straight on.
    path: VecDeque<Vec3>,
    spacing: f32,
    /// The ends of its links.
    points: Vec<Vec3>,
    locals: Vec<Transform>,
}

impl<'a> Trail<'a> {
    /// The path so far is the strand's own shape.
    pub fn new(strand: &'a Strand, lead: &Lead) -> Self {
        let mut points = Vec::new();
        strand.points(&lead.parent, &lead.locals, &mut points);
        let length: f32 = link_lengths(&points).sum();
        Self { strand, path: points.clone().into(), points, spacing: SPACING * length, locals: lead.locals.clone() }
    }

    fn extend(&mut self, head: Vec3) {
        let (moved, link) = (head - self.points[0], self.points[1] - self.points[0]);
        if moved.dot(&link) > REVERSING * moved.norm() * link.norm() {
            // Backing up takes the path back, as far as the first link then reaches.
            let end = self.path.len() - 1;
            let beyond = unit_or(self.path[end] - self.path[end - 1], link.normalize()) * moved.norm();
            self.path[end] += beyond;
            while self.path.len() > 1
                && ((self.path[0] - head).norm() < link.norm() || (self.path[0] - head).dot(&link) < 0.0)
            {
                self.path.pop_front();
            }
            self.path.push_front(head);
        } else if (head - self.path[0]).norm() > self.spacing {
            self.path.push_front(head);
        }
    }

    fn follow(&mut self, lead: Lead) {
        self.extend(lead.start());
        let (path, mut piece) = (&self.path, 0);
        self.points[0] = lead.start();
        self.locals = lead.locals;
        self.strand.lay(&lead.parent, &mut self.locals, &mut self.points, |_, [start, _], length| {
            while piece + 2 < path.len() && (path[piece + 1] - start).norm() < length {
                piece += 1;
            }
            // Where this piece of the path leaves the ball that the link reaches.
            let (way, offset) = (unit_or(path[piece + 1] - path[piece], Vec3::x()), path[piece] - start);
            let along = -way.dot(&offset);
            path[piece] + way * (along + (length * length - (offset + way * along).norm_squared()).max(0.0).sqrt())
        });
    }
}

impl Mover for Trail<'_> {
    const WARM_UP: f32 = 30.0;

    fn advance(&mut self, leads: &Leads, span: usize, track: &mut Vec<Transform>) {
        for frame in leads.frames(span) {
            self.follow(leads.on(frame + 1));
            track.extend_from_slice(&self.locals);
        }
    }

    fn carry(&mut self, by: &Transform) {
        // Only what the strand could still need is kept, or a short loop would move its whole warm-up each round.
        self.path.truncate((4.0 / SPACING) as usize);
        self.path.iter_mut().chain(&mut self.points).for_each(|point| *point = by.place(*point));
    }

    fn locals(&self) -> &[Transform] {
        &self.locals
    }
}
