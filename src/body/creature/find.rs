//! Finding a creature's chains from the shape of its skeleton.
//!
//! Branches with a mirror image are limbs, and those that come down to the floor are legs. The spine
//! runs between the legs, and the neck and the tail go on from its ends. Names only help to tell
//! which end is the head, and where a head or a leg begins.

use super::survey::Survey;
use super::symmetry::Symmetry;
use super::{Anatomy, BodyChain, NECK, SPINE, TAIL, joints_of};
use crate::body::mapping::{Evidence, NamedPart, Skeleton};
use crate::math::{Quat, Vec3};
use crate::rig::{JointId, Limit, Side};
use crate::wheel::free_axle;

/// A skeleton with more paired branches than this is a scene or a plant.
const MOST_LIMBS: usize = 256;
/// A body with no legs has at least this many bones in a row. Fewer are a prop's.
const FEWEST_WITHOUT_LEGS: usize = 6;
/// A spine with no legs bends less than this at any joint. A rope on a post turns a corner.
const SHARPEST_BEND: f32 = 75f32.to_radians();
/// A paw begins at the first joint that is below this share of its leg's height.
const PAW_HEIGHT: f32 = 0.25;

type Run = Vec<JointId>;

/// A run that is the paw of another, and hangs from the root as an IK control does. Both are places among the runs.
#[derive(Clone, Copy)]
struct DetachedPaw {
    leg: usize,
    own: usize,
    /// The first joint of its own run.
    joint: JointId,
}

/// The skeleton as it faces +Z, and the chains that were found in it.
pub(super) fn body<'a>(skeleton: &'a Skeleton, evidence: &Evidence, given: &Anatomy) -> (Survey<'a>, Vec<BodyChain>) {
    let up = given.up.unwrap_or(Vec3::y());
    let Symmetry { across, opposites, .. } = Symmetry::find(skeleton, up, given.facing.map(|ahead| up.cross(&ahead)));
    let facing = |left: Vec3| {
        let axes = Quat::from_basis_unchecked(&[left, up, left.cross(&up)]);
        let survey = Survey::new(skeleton, evidence, axes, opposites.clone());
        let chains = survey.chains();
        (survey, chains)
    };
    let one = facing(across);
    let other = given.facing.is_none().then(|| facing(-across));
    other.filter(|other| other.0.faces_ahead(&other.1) > one.0.faces_ahead(&one.1)).unwrap_or(one)
}

impl Survey<'_> {
    /// How well chains that were found with this facing bear it out.
    fn faces_ahead(&self, chains: &[BodyChain]) -> f32 {
        let (skeleton, [spine, neck, tail]) = (self.skeleton, [SPINE, NECK, TAIL].map(|name| joints_of(chains, name)));
        let ends = [neck.last().or(spine.last()), tail.last().or(spine.first())];
        let [front, rear] = ends.map(|end| {
            let Some(&end) = end else { return 0.0 };
            let named =
                skeleton.rig.lineage(end).take(3).any(|joint| skeleton[joint].hint.part == Some(NamedPart::Head));
            // A head has ears, eyes or a jaw.
            4.0 * f32::from(named) + f32::from(skeleton[end].children.len() > 1 && !spine.contains(&end))
        });
        let paws = chains.iter().filter(|chain| chain.is_leg()).filter_map(|chain| chain.joints.last());
        let toes: f32 = paws.map(|&paw| (self.axes.inverse() * skeleton[paw].far_end - self.at[paw]).z).sum();
        let grows_ahead = matches!(spine, [rear, .., front] if skeleton.rig.carries(*rear, *front));
        let toes_ahead = f32::from(toes > 0.05 * self.length(spine));
        front - rear + toes_ahead + f32::from(grows_ahead && !neck.is_empty()) + 0.75 * (self.axes * Vec3::z()).z
    }

    fn chains(&self) -> Vec<BodyChain> {
        let (legs, limbs) = self.limbs();
        let girdle = |run: &Run| self.skeleton.above(run[0]).find(|&it| self.skeleton[it].is_bone && self.is_axial(it));
        let (mut spine, mut neck, mut tail) = (Run::new(), Run::new(), Run::new());
        if let Some((rear, front)) = legs.first().and_then(girdle).zip(legs.last().and_then(girdle)) {
            spine = self.between(rear, front);
            neck = self.branch(&spine, |middle| (middle - self.at[front]).dot(&Vec3::new(0.0, 0.5, 1.0)) > 0.0, &[]);
            tail = self.branch(&spine, |middle| middle.z < self.at[rear].z, &neck);
            // On two legs, the spine goes on up to the wings or the arms.
            let below_head = &neck[..self.head_of(&neck)];
            let chest = below_head.iter().position(|&it| limbs.iter().any(|limb| girdle(limb) == Some(it)));
            spine.extend(neck.drain(..chest.filter(|_| legs.len() <= 2).map_or(0, |chest| chest + 1)));
            neck.truncate(self.head_of(&neck) + 1);
        } else if legs.is_empty() {
            spine = self.whole_length();
        }

        let named = |name: &str, joints: Run| BodyChain { name: name.into(), joints };
        let mut chains = vec![named(SPINE, spine.clone()), named(NECK, neck.clone()), named(TAIL, tail)];
        let on = |part: &Run, limb: &Run| girdle(limb).is_some_and(|girdle| part.contains(&girdle));
        let (ears, others): (Vec<_>, Vec<_>) = limbs.into_iter().partition(|limb| on(&neck, limb));
        let others = others.into_iter().filter(|limb| on(&spine, limb)).collect();
        for (noun, runs) in [("Leg", legs), ("Limb", others), ("HeadPart", ears)] {
            for side in Side::BOTH {
                let own: Vec<_> = runs.iter().filter(|run| self.side_of(run) == side).collect();
                chains.extend(own.iter().enumerate().map(|(index, &run)| {
                    let name = match (noun, own.len()) {
                        (_, 1) => noun.to_owned(),
                        ("Leg", 2) => ["HindLeg", "FrontLeg"][index].to_owned(),
                        _ => format!("{noun}{}", index + 1),
                    };
                    named(&format!("{}{name}", side.name()), run.clone())
                }));
            }
        }
        chains.retain(|chain| !chain.joints.is_empty());
        chains
    }

    fn side_of(&self, run: &Run) -> Side {
        let outward: f32 = run.iter().map(|&joint| self.at[joint].x - self.at[self.opposites[joint]].x).sum();
        if outward >= 0.0 { Side::Left } else { Side::Right }
    }

    /// The legs and the other limbs, each from the rear to the front.
    fn limbs(&self) -> (Vec<Run>, Vec<Run>) {
        let skeleton = self.skeleton;
        let is_root = |&joint: &JointId| {
            let paired_with_sibling = skeleton[self.opposites[joint]].parent == skeleton[joint].parent;
            self.opposites[joint] != joint
                && paired_with_sibling
                && skeleton[joint].parent.is_none_or(|it| self.is_axial(it))
        };
        let roots = (0..self.at.len()).filter(is_root).filter(|&joint| self.matters(joint));
        let runs = roots.flat_map(|root| self.split(root)).map(|root| self.run_from(root));
        // A wheel is a hub and at most a spoke.
        let is_wheel = |run: &Run| {
            let limit = skeleton.rig.joints()[run[0]].limit;
            run.len() <= 2 && (free_axle(limit).is_some() || limit == Limit::Free && self.is_hub(run[0]))
        };
        let runs = runs.filter(|run| skeleton[run[0]].is_bone && !is_wheel(run));
        let mut runs: Vec<_> = runs.take(MOST_LIMBS + 1).collect();
        if runs.len() > MOST_LIMBS {
            return (Vec::new(), Vec::new());
        }
        let paws = self.detached_paws(&runs);
        let (mut legs, mut others) = (Vec::new(), Vec::new());
        for (index, run) in runs.iter_mut().enumerate().filter(|(index, _)| !paws.iter().any(|paw| paw.own == *index)) {
            let paw = paws.iter().find(|paw| paw.leg == index).map(|paw| paw.joint);
            if paw.is_some() || self.reaches_floor(run[0], self.top(run)) {
                legs.push(self.leg(run, paw));
            } else {
                run.retain(|&joint| skeleton[joint].is_bone);
                others.push(std::mem::take(run));
            }
        }
        let tallest = legs.iter().map(|leg| self.top(leg)).fold(0.0, f32::max);
        legs.retain(|leg| self.top(leg) > 0.3 * tallest);
        legs.sort_by(|a, b| self.at[a[a.len() - 1]].z.total_cmp(&self.at[b[b.len() - 1]].z));
        others.sort_by(|a, b| self.at[a[0]].z.total_cmp(&self.at[b[0]].z));
        (legs, others)
    }

    /// Whether a joint is amid its mesh, which reaches as far above it as below, or has only a spoke that points up.
    fn is_hub(&self, joint: JointId) -> bool {
        let own = self.vertices.iter().filter(|vertex| self.skeleton.rig.carries(joint, vertex.heaviest_joint()));
        let top = own.map(|vertex| vertex.position.y).reduce(f32::max);
        let rise = top.unwrap_or((self.axes.inverse() * self.skeleton[joint].far_end).y) - self.at[joint].y;
        self.reaches_floor(joint, self.height(joint)) && rise > 0.8 * self.height(joint)
    }

    /// The roots of the legs in a branch that forks into several high above the floor, or else its own.
    fn split(&self, root: JointId) -> Vec<JointId> {
        let (skeleton, run) = (self.skeleton, self.run_from(root));
        let is_leg = |child: &JointId| {
            skeleton[*child].reach > 0.5 * skeleton[root].reach && self.reaches_floor(*child, self.top(&run))
        };
        let forks =
            run.iter().map(|&joint| skeleton[joint].children.iter().copied().filter(is_leg).collect::<Vec<_>>());
        forks.into_iter().find(|legs| legs.len() > 1).unwrap_or(vec![root])
    }

    /// The nearest fits come first, and no run is used twice.
    fn detached_paws(&self, runs: &[Run]) -> Vec<DetachedPaw> {
        let mut fits = Vec::new();
        for (leg, run) in runs.iter().enumerate().filter(|(_, run)| run.len() > 1) {
            let (hip, end, height) = (run[0], run[run.len() - 1], self.top(run));
            for (index, paw) in runs.iter().enumerate().map(|(index, run)| (index, run[0])) {
                let gap = self.at[paw] - self.at[end];
                let is_loose = self.skeleton[paw].parent.is_none_or(|parent| {
                    Some(parent) != self.skeleton[hip].parent
                        && runs.iter().all(|it| self.skeleton.rig.carries(parent, it[0]))
                });
                let goes_on = gap.y < 0.03 * height && gap.xz().norm() < 0.5 * height && self.height(end) < height;
                let has_own_paw = self.skeleton.weighted && self.matters(end) && self.height(end) < PAW_HEIGHT * height;
                if self.height(paw) < 0.35 * height && goes_on && !has_own_paw && is_loose {
                    fits.push((gap.norm(), DetachedPaw { leg, own: index, joint: paw }));
                }
            }
        }
        fits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut paws = Vec::<DetachedPaw>::new();
        for (_, fit) in fits {
            if paws.iter().all(|paw| ![paw.leg, paw.own].iter().any(|taken| [fit.leg, fit.own].contains(taken))) {
                paws.push(fit);
            }
        }
        paws
    }

    /// A run without the shoulder that it starts with and the toes that it ends with.
    fn leg(&self, run: &[JointId], paw: Option<JointId>) -> Run {
        let (mut leg, whole) = (run.to_vec(), self.length(run));
        if let Some(paw) = paw {
            leg.retain(|&joint| self.skeleton[joint].is_bone && self.skeleton.distance(joint, paw) > 0.05 * whole);
            leg.push(paw);
        } else {
            let is_paw = |&at: &usize| {
                self.height(run[at]) < PAW_HEIGHT * self.top(run) && self.length(&run[at..]) < 0.45 * whole
            };
            leg.truncate((1..run.len()).find(is_paw).map_or(run.len(), |paw| paw + 1));
        }
        while leg.len() > 3 {
            let mean = self.length(&leg[1..]) / (leg.len() - 2) as f32;
            let named = matches!(self.skeleton[leg[0]].hint.part, Some(NamedPart::Clavicle | NamedPart::Shoulder));
            if self.length(&leg[..2]) >= mean * if named { 0.8 } else { 0.45 } {
                break;
            }
            leg.remove(0);
        }
        leg
    }

    /// The bones on the way from one joint to another.
    fn between(&self, from: JointId, to: JointId) -> Run {
        let (rig, Some(fork)) = (self.skeleton.rig, self.skeleton.fork(from, to)) else { return Run::new() };
        let mut down: Run = rig.lineage(to).take_while(|&joint| joint != fork).collect();
        down.reverse();
        let all = rig.lineage(from).take_while(|&joint| joint >= fork).chain(down);
        all.filter(|&joint| self.skeleton[joint].is_bone).collect()
    }

    /// The bones on the midline that end a branch.
    fn axial_ends(&self) -> impl Iterator<Item = JointId> {
        let is_axial = |joint: JointId| self.skeleton[joint].is_bone && self.matters(joint) && self.is_axial(joint);
        let goes_on = move |joint: JointId| self.skeleton[joint].children.iter().any(|&child| is_axial(child));
        self.skeleton.bones().filter(move |&joint| is_axial(joint) && !goes_on(joint))
    }

    /// The longest branch on the midline that leaves the spine, has its middle where it `belongs`, and is not `taken`.
    fn branch(&self, spine: &[JointId], belongs: impl Fn(Vec3) -> bool, taken: &[JointId]) -> Run {
        let (rig, Some(&top)) = (self.skeleton.rig, spine.iter().min()) else { return Run::new() };
        let branches = self.axial_ends().filter_map(|end| {
            let off_spine = rig.lineage(end).take_while(|&joint| !spine.iter().any(|&it| rig.carries(joint, it)));
            let mut run: Run = off_spine.filter(|&joint| self.skeleton[joint].is_bone).collect();
            run.reverse();
            let (&first, middle) =
                (run.first()?, run.iter().map(|&joint| self.at[joint]).sum::<Vec3>() / run.len() as f32);
            // One that hangs from the root far from the body is a control or a prop.
            let is_attached = rig.carries(top, first)
                || spine.iter().any(|&it| self.skeleton.distance(it, first) < 0.7 * self.top(spine));
            let length = self.length(&run) + self.skeleton[end].reach;
            (is_attached && belongs(middle) && !taken.contains(&first)).then_some(((run.len() > 1, length), run))
        });
        branches
            .reduce(|best, branch| if branch.0 > best.0 { branch } else { best })
            .map(|(_, run)| run)
            .unwrap_or_default()
    }

    /// The place of the head in a neck that may run on into a jaw or a trunk.
    fn head_of(&self, neck: &[JointId]) -> usize {
        let named = neck.iter().position(|&joint| self.skeleton[joint].hint.part == Some(NamedPart::Head));
        let has_face = |&joint: &JointId| {
            let children = &self.skeleton[joint].children;
            children.len() > 1 && children.iter().all(|&child| self.skeleton[child].reach < 0.6 * self.height(joint))
        };
        let last = neck.len().saturating_sub(1);
        named.or_else(|| neck.iter().rposition(has_face).filter(|&at| 2 * at >= last)).unwrap_or(last)
    }

    /// The spine of a snake or a fish: its longest run of bones along the floor.
    fn whole_length(&self) -> Run {
        let bones = || self.skeleton.bones().filter(|&joint| self.skeleton.has_flesh(joint) || !self.skeleton.weighted);
        let order = |a: &JointId, b: &JointId| self.at[*a].z.total_cmp(&self.at[*b].z);
        let axial = || bones().filter(|&joint| self.is_axial(joint));
        let Some((rear, front)) = axial().min_by(order).zip(axial().max_by(order)) else { return Run::new() };
        let spine = self.between(rear, front);
        let is_long =
            spine.len() >= FEWEST_WITHOUT_LEGS && self.at[front].z - self.at[rear].z > 0.5 * self.length(&spine);
        let steps = Vec::from_iter(spine.windows(2).map(|pair| self.at[pair[1]] - self.at[pair[0]]));
        let is_smooth = steps.windows(2).all(|pair| pair[0].angle(&pair[1]) < SHARPEST_BEND);
        if is_long && is_smooth { spine } else { Run::new() }
    }
}
