//! The unknowns of the fit: a tree of segments, each of which moves the joints below it as one.

use simba::simd::SimdComplexField;

use crate::body::BodyRef;
use crate::body::figure::Bend;
use crate::body::figure::view::BodyView;
use crate::math::{Lanes, Placed, Quat, Transform, Vec3, Wide, normalized, smoothstep, splat, transform, unit_or};
use crate::retarget::carry::Pairing;
use crate::rig::JointId;

/// How readily each kind of segment turns, and the most that it may, in radians. A correction costs the square
/// of its size over the first.
const TILT: [f32; 2] = [0.05, 0.7];
const SPINE: [f32; 2] = [0.025, 0.3];
const NECK: [f32; 2] = [0.05, 0.28];
const TAIL: [f32; 2] = [0.3, 1.2];
const HIP: [f32; 2] = [0.2, 1.2];
const SHOULDER: [f32; 2] = [0.22, 1.4];
const HINGE: f32 = 0.28;
/// The same for the shift of the whole body, in metres on a standard body.
const SHIFT: f32 = 0.05;
/// The most that a knee or an elbow bends, unless it was carried further.
const MOST_BEND: f32 = 150f32.to_radians();
/// The share of its carried bend that it keeps, so that it does not snap straight.
const BEND_KEPT: f32 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::retarget) enum Freedom {
    Shift,
    /// It turns about any axis, by at most this angle.
    Ball(f32),
    /// It folds in the plane that its limb is bent in or, when that is nearly straight, about this axis.
    Hinge(Vec3),
    /// The hand or foot of one of the pairing's limbs. It goes along, and keeps its turn in the world.
    End(usize),
}

impl Freedom {
    pub fn unknowns(self) -> usize {
        match self {
            Self::Shift | Self::Ball(_) => 3,
            Self::Hinge(_) => 1,
            Self::End(_) => 0,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(in crate::retarget) struct Segment {
    /// What it turns about. The first two, which shift and tilt the whole body, use the middle of the hips.
    joint: Option<JointId>,
    /// Its limb among the figure's, and its place among that one's links.
    pub link: Option<(usize, usize)>,
    /// An earlier segment. The first is its own.
    pub parent: usize,
    pub freedom: Freedom,
    pub is_elbow: bool,
    /// The square of how readily it moves.
    pub mobility: f32,
}

/// A segment in the carried poses of one block.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pivot {
    pub point: Vec3<Wide>,
    /// The direction of a limb's bone, and otherwise zero.
    pub bone: Vec3<Wide>,
    /// A hinge's axis. It is short where it is in doubt.
    pub axis: Vec3<Wide>,
    /// A hinge's angle.
    pub bend: Wide,
}

impl Pivot {
    /// How much further a hinge may fold.
    pub fn room(&self) -> Wide {
        (splat::<Wide>(MOST_BEND) - self.bend).at_least(Wide::ZERO)
    }
}

#[derive(Debug, Clone)]
pub(in crate::retarget) struct Segments {
    list: Vec<Segment>,
    /// The segment that moves each joint of the skeleton.
    pub(super) of_joint: Vec<usize>,
}

impl std::ops::Index<usize> for Segments {
    type Output = Segment;

    fn index(&self, index: usize) -> &Segment {
        &self.list[index]
    }
}

impl Segments {
    pub(in crate::retarget) fn new(body: BodyRef, pairing: &Pairing) -> Self {
        let (rig, figure) = (body.rig(), body.figure());
        let shift = SHIFT * SHIFT * figure.size * figure.stature;
        let mut list = vec![Segment {
            joint: None,
            link: None,
            parent: 0,
            freedom: Freedom::Shift,
            is_elbow: false,
            mobility: shift,
        }];
        let ball = |joint, parent, [ease, most]: [f32; 2]| Segment {
            joint,
            link: None,
            parent,
            freedom: Freedom::Ball(most),
            is_elbow: false,
            mobility: ease * ease,
        };
        list.push(ball(None, 0, TILT));
        let mut own = vec![None; rig.joints().len()];
        let above = |own: &[Option<usize>], joint| rig.lineage(joint).find_map(|above| own[above]).unwrap_or(1);

        let is_driven = |joint: JointId| pairing.recipes.iter().any(|recipe| recipe.joint == joint && !recipe.optional);
        for &(joint, bend) in figure.bends.iter().filter(|bend| is_driven(bend.0)) {
            let limits = match bend {
                Bend::Spine => SPINE,
                Bend::Neck => NECK,
                Bend::Tail => TAIL,
            };
            list.push(ball(Some(joint), above(&own, joint), limits));
            own[joint] = Some(list.len() - 1);
        }
        for (index, pair) in pairing.limbs.iter().enumerate() {
            let limb = &figure.limbs[pair.own];
            let limits = if limb.is_leg { HIP } else { SHOULDER };
            let top = ball(Some(limb.links[0]), above(&own, limb.links[0]), limits);
            own[limb.links[0]] = Some(list.len());
            list.push(Segment { link: Some((pair.own, 0)), ..top });
            let hinges = pair.hinges.iter().zip(1..);
            let hinges = hinges.map(|(&axis, link)| (limb.links[link], Some((pair.own, link)), Freedom::Hinge(axis)));
            for (joint, link, freedom) in hinges.chain(limb.end.map(|end| (end, None, Freedom::End(index)))) {
                let parent = list.len() - 1;
                own[joint] = Some(list.len());
                list.push(Segment {
                    joint: Some(joint),
                    link,
                    parent,
                    freedom,
                    is_elbow: !limb.is_leg,
                    mobility: HINGE * HINGE,
                });
            }
        }
        let mut of_joint = Vec::with_capacity(own.len());
        for (joint, own) in rig.joints().iter().zip(own) {
            of_joint.push(own.or(joint.parent.map(|parent| of_joint[parent])).unwrap_or(1));
        }
        Self { list, of_joint }
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Segment> {
        self.list.iter()
    }

    /// Adds the pivots of one block of the `carried` poses to a list.
    pub(super) fn add_pivots(&self, carried: &BodyView, block: usize, pivots: &mut Vec<Pivot>) {
        let (centre, first) = (carried.centre(block), pivots.len());
        for segment in &self.list {
            let point = segment.joint.map_or(centre, |joint| carried.position(joint, block));
            let mut pivot = Pivot { point, bone: Vec3::zeros(), axis: Vec3::zeros(), bend: Wide::ZERO };
            if let Some((limb, link)) = segment.link {
                let limb = &carried.figure.limbs[limb];
                let next = limb.links.get(link + 1).map(|&next| carried.position(next, block));
                pivot.bone = unit_or(next.unwrap_or_else(|| carried.tip(limb, block)) - point, Vec3::zeros());
                if let Freedom::Hinge(axis) = segment.freedom {
                    let (upper, turn) =
                        (pivots[first + segment.parent].bone, carried.turn(limb.links[link - 1], block));
                    let normal = upper.cross(&pivot.bone);
                    let doubt = smoothstep(0.7, 0.0, normal.norm()) * splat(0.4);
                    let axis = normal + turn * splat::<Vec3<Wide>>(axis) * doubt;
                    pivot.axis = axis / axis.norm().at_least(splat(0.25));
                    pivot.bend = normal.dot(&pivot.axis).simd_abs().arc_tangent(upper.dot(&pivot.bone));
                }
            }
            pivots.push(pivot);
        }
    }

    /// Bounds the `unknowns` of one block, whose rotations are along the axes of `frame`, and gives each segment's move.
    pub(super) fn pose(
        &self,
        pivots: &[Pivot],
        frame: Quat<Wide>,
        tilt: impl Fn(usize) -> Option<Quat<Wide>>,
        unknowns: &mut [Vec3<Wide>],
        moves: &mut [Transform<Wide>],
    ) {
        moves[0] = transform(unknowns[0], Quat::identity());
        for index in 1..self.list.len() {
            let (segment, pivot, unknown) = (&self.list[index], &pivots[index], &mut unknowns[index]);
            let parent = moves[segment.parent];
            let rotation = match segment.freedom {
                Freedom::End(limb) => tilt(limb).unwrap_or(Quat::identity()),
                _ if *unknown == Vec3::zeros() => {
                    moves[index] = parent;
                    continue;
                }
                Freedom::Hinge(_) => {
                    unknown.x = unknown.x.at_least(pivot.bend * splat(BEND_KEPT - 1.0)).at_most(pivot.room());
                    parent.rotation * rotation_of(pivot.axis * unknown.x)
                }
                Freedom::Ball(most) => {
                    *unknown *= splat::<Wide>(most) / unknown.norm().at_least(splat(most));
                    parent.rotation * rotation_of(frame * *unknown)
                }
                Freedom::Shift => parent.rotation,
            };
            moves[index] = transform(parent.place(pivot.point) - rotation * pivot.point, rotation);
        }
    }
}

/// The rotation of a rotation vector, within 2% of its angle up to 2 radians.
#[inline(always)]
fn rotation_of(vector: Vec3<Wide>) -> Quat<Wide> {
    let real = splat::<Wide>(2.0) - vector.norm_squared() * splat(1.0 / 5.7);
    normalized(nalgebra::Quaternion::from_parts(real, vector))
}
