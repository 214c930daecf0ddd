//! Limbs for any rig: an animal, a chain or a machine.
//!
//! A bone is as thick as what hangs from it calls for. Two joints that mirror each other, like hips
//! or shoulders, are not joined to their parent by bones, but by one body that spans them.

use std::collections::HashSet;

use super::Paint;
use super::lathe::{BALL, LIMB, Lathe, Mesh, Outline, rings};
use crate::math::{Vec3, unit_or};
use crate::rig::{JointId, Rig, Shown, Side};

/// Shorter than this share of the rig's size, a bone is only a pivot.
const NO_LENGTH: f32 = 0.004;
/// How many of a joint's children are searched for mirror pairs.
const MOST_PAIRED: usize = 16;
/// Blunt at both ends, so that a row of them makes one body.
const BARREL: &Outline =
    &[(0.0, 0.0), (0.04, 0.48), (0.14, 0.82), (0.32, 1.0), (0.68, 1.0), (0.86, 0.82), (0.96, 0.48), (1.0, 0.0)];

struct Creature<'a> {
    rig: &'a Rig,
    /// The longest side of the box around its joints.
    size: f32,
    girth: f32,
    /// For each joint, those that are shown under it.
    children: Vec<Vec<JointId>>,
    /// For each joint, the length of all the bones that hang from it.
    loads: Vec<f32>,
    /// For each joint, the side of the mirror pair that it belongs to or hangs from.
    sides: Vec<Option<Side>>,
    mesh: Mesh,
}

pub(super) fn build(rig: &Rig, girth: f32) -> Mesh {
    let (count, shown) = (rig.joints().len(), Vec::from_iter(rig.shown_joints()));
    let places = || shown.iter().map(|&(joint, _)| rig.rest_position(joint));
    let extent = places().reduce(|a, b| a.sup(&b)).zip(places().reduce(|a, b| a.inf(&b)));
    let size = extent.map(|(high, low)| (high - low).max()).filter(|&size| size > 1e-6).unwrap_or(1.0);
    // A last bone that is aimed by a hidden tip is a head, and the tip tells which way it points.
    let mut ends = vec![None; count];
    let parents: HashSet<_> = rig.joints().iter().filter_map(|joint| joint.parent).collect();
    for chain in rig.chains().iter().filter(|chain| chain.links.len() == 1 && !parents.contains(&chain.tip)) {
        let way = rig.rest_position(chain.tip) - rig.rest_position(chain.links[0]);
        if rig.joints()[chain.tip].shown == Shown::Hidden && way.norm() > NO_LENGTH * size {
            ends[chain.links[0]] = Some(way.normalize() * way.norm().clamp(0.22 * size, 0.3 * size));
        }
    }
    let mut children = vec![Vec::new(); count];
    let mut loads: Vec<_> = ends.iter().map(|end| end.map_or(0.0, |way: Vec3| 2.0 * way.norm())).collect();
    for &(joint, parent) in shown.iter().rev() {
        if let Some(parent) = parent {
            children[parent].push(joint);
            loads[parent] += loads[joint] + (rig.rest_position(joint) - rig.rest_position(parent)).norm();
        }
    }
    let mut creature = Creature { rig, size, girth, children, loads, sides: vec![None; count], mesh: Mesh::default() };
    for &(joint, parent) in &shown {
        match (ends[joint], parent.and_then(|parent| ends[parent])) {
            (Some(way), _) => creature.head(joint, way),
            (None, Some(_)) if creature.children[joint].is_empty() => {}
            (None, _) => creature.dress(joint, parent),
        }
    }
    creature.mesh
}

impl Creature<'_> {
    /// The radius of a bone that carries this length of bones, itself included.
    fn radius(&self, load: f32) -> f32 {
        self.girth * (0.012 * self.size + 0.058 * load).min(0.125 * self.size)
    }

    fn paint(&self, joint: JointId) -> Paint {
        self.sides[joint].map_or(Paint::Trunk, Paint::Limb)
    }

    /// Draws all that one joint carries.
    fn dress(&mut self, joint: JointId, parent: Option<JointId>) {
        let (at, mut children) = (self.rig.rest_position(joint), self.children[joint].clone());
        children.iter().for_each(|&child| self.sides[child] = self.sides[joint]);
        let pairs = self.take_pairs(joint, &mut children);
        let carries_a_body = children.len() != 1 || self.children[children[0]].len() > 1;
        if parent.is_none() && at.y.abs() < NO_LENGTH * self.size && carries_a_body && self.loads[joint] > 0.0 {
            // A root on the floor only says where the figure stands.
            return;
        }
        if self.children[joint].is_empty() {
            self.tip(joint, parent.map_or(at, |parent| self.rig.rest_position(parent)));
        } else {
            pairs.into_iter().for_each(|pair| self.span(joint, pair));
            children.into_iter().for_each(|child| self.bone(joint, child));
        }
    }

    /// Takes out the children that mirror each other across the joint, and gives them their sides.
    fn take_pairs(&mut self, joint: JointId, children: &mut Vec<JointId>) -> Vec<[JointId; 2]> {
        let offset = |child: JointId| self.rig.rest_position(child) - self.rig.rest_position(joint);
        let searched = || children.iter().copied().take(if self.sides[joint].is_none() { MOST_PAIRED } else { 0 });
        let pairs = searched().filter(|&left| offset(left).x > NO_LENGTH * self.size).filter_map(|left| {
            let mirrored = offset(left).component_mul(&Vec3::new(-1.0, 1.0, 1.0));
            Some([left, searched().find(|&right| (offset(right) - mirrored).norm() < 0.5 * offset(left).x)?])
        });
        let pairs: Vec<_> = pairs.collect();
        for pair in &pairs {
            Side::BOTH.into_iter().for_each(|side| self.sides[pair[side as usize]] = Some(side));
        }
        children.retain(|child| !pairs.as_flattened().contains(child));
        pairs
    }

    fn bone(&mut self, joint: JointId, child: JointId) {
        let ends = [joint, child].map(|joint| self.rig.rest_position(joint));
        let (way, paint) = (ends[1] - ends[0], self.paint(child));
        let (length, radius) = (way.norm(), self.radius(way.norm() + self.loads[child]));
        if length < NO_LENGTH * self.size {
            return;
        }
        if paint == Paint::Trunk && radius > 0.3 * length {
            self.barrel(joint, ends, [radius; 2]);
        } else {
            let radius = radius.min(0.6 * length);
            self.mesh.ball(Lathe::new(Paint::Joint, 8), ends[0], way, 0.8 * radius, joint);
            self.mesh.turn(Lathe::new(paint, 10), &rings(LIMB, ends, [radius; 2], joint));
        }
    }

    /// A piece of trunk, which overlaps its neighbours.
    fn barrel(&mut self, joint: JointId, [from, to]: [Vec3; 2], radii: [f32; 2]) {
        let over = unit_or(to - from, Vec3::z()) * 0.7 * radii[1];
        self.mesh.turn(Lathe::new(Paint::Trunk, 12), &rings(BARREL, [from - over, to + over], radii, joint));
    }

    /// The body between a joint and a mirror pair that hangs from it.
    fn span(&mut self, joint: JointId, pair: [JointId; 2]) {
        let [left, right] = pair.map(|child| self.rig.rest_position(child));
        let half_width = (left - right).norm() / 2.0;
        let depth = 0.8 * self.radius(self.loads[joint]);
        let width = half_width + 0.6 * self.radius(self.loads[pair[0]]);
        // Where hidden joints lead out to a fork, the body follows them, and haunches drop from there.
        let fork = self.rig.lineage(pair[0]).find(|&above| self.rig.carries(above, pair[1]));
        let fork = fork.filter(|&fork| fork > joint).map(|fork| self.rig.rest_position(fork));
        let end = fork.unwrap_or((left + right) / 2.0);
        self.barrel(joint, [self.rig.rest_position(joint), end], [width.max(0.8 * depth), depth]);
        for (child, at) in pair.into_iter().zip([left, right]) {
            let top = Vec3::new(at.x, end.y, end.z);
            if (at - top).norm() > 0.7 * depth {
                let haunch = [at + (top - at) * 1.25, top + (at - top) * 1.05];
                let radius = 1.1 * self.radius(self.loads[child] + (at - top).norm());
                self.mesh.turn(Lathe::new(Paint::Trunk, 10), &rings(LIMB, haunch, [radius; 2], joint));
            }
        }
    }

    /// An egg along `way`, with a nose. A mirror pair on it are its ears.
    fn head(&mut self, joint: JointId, way: Vec3) {
        let (at, radius) = (self.rig.rest_position(joint), 0.36 * self.girth * way.norm());
        let mut egg = rings(BALL, [at - way * 0.3, at + way], [radius; 2], joint);
        egg[4..].iter_mut().for_each(|ring| ring.radii = ring.radii.map(|radius| 0.75 * radius));
        self.mesh.turn(Lathe::new(self.paint(joint), 12), &egg);
        self.mesh.ball(Lathe::new(Paint::Eye, 8), at + way, way, 0.2 * radius, joint);
        let root = at + way * 0.2;
        for ear in self.take_pairs(joint, &mut self.children[joint].clone()).concat() {
            let tip = root + unit_or(self.rig.rest_position(ear) - root, Vec3::y()) * 2.0 * radius;
            self.mesh
                .turn(Lathe::new(self.paint(ear), 8), &rings(BALL, [root, tip], [0.4 * radius, 0.2 * radius], ear));
        }
    }

    /// The knob at the end of a run of bones. Just above the floor, it is a paw that stands on it.
    fn tip(&mut self, joint: JointId, from: Vec3) {
        let at = self.rig.rest_position(joint);
        let (radius, lathe) = (self.radius(1.2 * (at - from).norm()), Lathe::new(self.paint(joint), 10));
        if self.sides[joint].is_some() && (0.0..0.2 * self.size).contains(&at.y) && from.y > at.y {
            let sole = Vec3::new(at.x, 0.6 * radius, at.z);
            self.mesh.ball(Lathe::new(Paint::Joint, 8), at, Vec3::y(), 0.8 * radius, joint);
            self.mesh.turn(lathe.standing_on(0.0), &rings(LIMB, [at, sole], [radius; 2], joint));
            let paw = [sole - Vec3::z() * radius, sole + Vec3::z() * 2.2 * radius];
            self.mesh.turn(lathe.standing_on(0.0), &rings(BALL, paw, [1.15 * radius, radius], joint));
        } else {
            self.mesh.ball(lathe, at, at - from, radius, joint);
        }
    }
}
