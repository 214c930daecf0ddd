//! The plane between a skeleton's left and its right, and each joint's mirror image in it.

use crate::body::mapping::Skeleton;
use crate::math::{Vec3, about, perpendicular};
use crate::rig::JointId;

/// A joint with more children than this is a scene's, and none of them are paired.
const MOST_SIBLINGS: usize = 128;
/// Of two branches that mirror each other, the shorter is at least this share of the longer.
const ALIKE: f32 = 0.7;
/// Long branches that run side by side, as a wader's legs do, are a pair even if they are this far from mirroring.
const ACROSS_BIAS: f32 = 0.3;
/// A plane across a world axis wins unless another fits this many times better.
const AXIS_BIAS: f32 = 3.0;

pub(super) struct Symmetry {
    /// The plane's unit normal.
    pub across: Vec3,
    pub opposites: Vec<JointId>,
    /// How far all the branches are from their mirror images.
    misfit: f32,
}

impl Symmetry {
    /// The upright plane that fits best, unless its normal is `given`.
    pub fn find(skeleton: &Skeleton, up: Vec3, given: Option<Vec3>) -> Self {
        let middles = branch_middles(skeleton);
        let first = given.unwrap_or(if up.x == 0.0 { Vec3::x() } else { perpendicular(up) });
        let mut best = Self::in_plane(skeleton, &middles, first);
        let widest = about(up, principal_angle(skeleton, first, up.cross(&first))) * first;
        let others = [(first.cross(&-up), 1.0), (widest, AXIS_BIAS), (up.cross(&widest), AXIS_BIAS)];
        for (across, bias) in others.into_iter().filter(|_| given.is_none()) {
            let mut other = Self::in_plane(skeleton, &middles, across);
            other.misfit *= bias;
            if other.misfit < 0.9 * best.misfit - 1e-3 * skeleton.rig.leg_length() {
                best = other;
            }
        }
        best
    }

    /// Pairs joints from the top down: a joint's opposite is a child of its parent's opposite.
    fn in_plane(skeleton: &Skeleton, middles: &[Vec3], across: Vec3) -> Self {
        let mut offsets: Vec<_> = skeleton.bones().map(|joint| skeleton[joint].position.dot(&across)).collect();
        offsets.sort_by(f32::total_cmp);
        let midline = offsets.get(offsets.len() / 2).copied().unwrap_or_default();
        let apart = |a: JointId, b: JointId| {
            (middles[a] - across * (2.0 * (middles[a].dot(&across) - midline)) - middles[b]).norm()
        };
        let are_across = |a: JointId, b: JointId| {
            let [(side, reach), (other_side, other_reach)] =
                [a, b].map(|it| (middles[it].dot(&across) - midline, skeleton[it].reach));
            let is_as_long = reach.min(other_reach) > 0.85 * reach.max(other_reach);
            is_as_long
                && (side - other_side).abs() > 0.05 * reach
                && side * other_side < 0.0
                && (middles[a] - middles[b]).norm() < 0.5 * reach
        };
        let nearest = |joint: JointId, among: &[JointId]| {
            let reaches = |other: JointId| (skeleton[joint].reach, skeleton[other].reach);
            let alike =
                among.iter().copied().filter(|&other| matches!(reaches(other), (a, b) if a.min(b) >= ALIKE * a.max(b)));
            // Of branches that lie on one another, each is its own image.
            let cost = |other: JointId| apart(joint, other) * if are_across(joint, other) { ACROSS_BIAS } else { 1.0 };
            alike.min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then((b == joint).cmp(&(a == joint))))
        };
        let counted = || (0..middles.len()).filter(|&joint| skeleton[joint].counts);
        let roots: Vec<_> = counted().filter(|&joint| skeleton[joint].parent.is_none()).collect();
        let (mut opposites, mut misfit): (Vec<_>, _) = ((0..middles.len()).collect(), 0.0);
        for joint in counted() {
            let (own, others) = match skeleton[joint].parent {
                Some(parent) => (&skeleton[parent].children, &skeleton[opposites[parent]].children),
                None => (&roots, &roots),
            };
            if own.len().max(others.len()) <= MOST_SIBLINGS {
                let mutual = nearest(joint, others).filter(|&other| nearest(other, own) == Some(joint));
                opposites[joint] = mutual.unwrap_or(joint);
            }
            misfit += apart(joint, opposites[joint]);
        }
        Self { across, opposites, misfit }
    }
}

/// For each joint, the mean position of it and all below it.
fn branch_middles(skeleton: &Skeleton) -> Vec<Vec3> {
    let mut sums: Vec<_> = skeleton.nodes.iter().map(|node| (node.position, 1.0)).collect();
    for (joint, node) in skeleton.nodes.iter().enumerate().rev() {
        for &child in &node.children {
            sums[joint] = (sums[joint].0 + sums[child].0, sums[joint].1 + sums[child].1);
        }
    }
    sums.into_iter().map(|(sum, count)| sum / count).collect()
}

/// The angle from `x` toward `y` of the line in their plane along which the bones spread most.
fn principal_angle(skeleton: &Skeleton, x: Vec3, y: Vec3) -> f32 {
    let positions = || skeleton.bones().map(|joint| skeleton[joint].position);
    let middle = positions().sum::<Vec3>() / positions().count().max(1) as f32;
    let flat = positions().map(|position| ((position - middle).dot(&x), (position - middle).dot(&y)));
    let (sin, cos) = flat.fold((0.0, 0.0), |(sin, cos), (x, y)| (sin + 2.0 * x * y, cos + x * x - y * y));
    f32::atan2(sin, cos) / 2.0
}
