//! Reading a skeleton by what moves its skin.
//!
//! An exporter drops constraints, so a file's parent links are only evidence. The bones are looked for in the file's
//! own tree and, if that leaves skin behind, in a tree that is built from the skin. Each map gives a clean rig, in
//! which every joint hangs from what it moves with. Each is checked, and the better one wins.

mod bare;
mod check;
mod helpers;
mod hierarchy;
mod mirror;
mod posture;
mod relink;
mod sites;
mod skin_tree;
mod volume;

use self::hierarchy::{Built, Hierarchy};
use self::relink::Relinked;
use self::sites::Sites;
use self::skin_tree::SkinTree;
use super::mapping::{BoneMap, Bones, Evidence, Skeleton, Unmapped, given_bones, map_bones};
use super::{Anatomy, Creature};
use crate::math::{Quat, Vec3};
use crate::rig::{Bone, JointId, Rig, Side, SkinVertex};

/// A reading needs about this many vertices, and this many of each joint that has them.
const SAMPLED_VERTICES: usize = 4096;
const SAMPLED_OF_JOINT: usize = 16;
/// The share of the skin that may hang apart from a body whose file still counts as well linked.
const LOOSE_SHARE: f32 = 0.005;
/// The lead that the file's own tree has over the skin's, in bones.
const FILE_BIAS: f32 = 0.05;

/// A skeleton as a clean rig, and the humanoid in it.
#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub rig: Rig,
    /// For each of its joints, the joint that was read. A helper, which is hidden, has none.
    pub origins: Vec<Option<JointId>>,
    /// The humanoid's bones, as joints of `rig`. There may be some although there is a `refusal`.
    pub bones: Bones,
    /// Turns +Y onto its up and +Z onto the way that it faces.
    pub axes: Quat,
    /// Why it is no humanoid, or is not to be trusted as one.
    pub refusal: Option<Unmapped>,
    /// How many bones it has, with fingers counting for little.
    pub completeness: f32,
    /// How far the pose is from standing square: near 0 for a T-pose or an A-pose, and over 0.3 for a stride.
    pub posedness: f32,
    /// The part of that which comes of its legs being unalike.
    pub stride: f32,
    /// Whether it stands on more than two legs.
    pub is_creature: bool,
    /// Some of its vertices, on `rig`.
    pub sample: Vec<SkinVertex>,
}

/// Reads a skeleton in the pose that it rests in.
pub(crate) fn read(rig: &Rig, evidence: &Evidence) -> Reading {
    let vertices = thinned(evidence.vertices, rig.joints().len());
    let reading = read_with(rig, &Evidence { vertices: &vertices, ..*evidence });
    if !vertices.is_empty() || reading.is_creature || reading.is_whole() {
        return reading;
    }
    let linked =
        bare::stand_in_skin(rig, evidence).map(|skin| read_with(rig, &Evidence { vertices: &skin, ..*evidence }));
    linked.filter(Reading::is_whole).map_or(reading, |linked| Reading { sample: Vec::new(), ..linked })
}

fn read_with(rig: &Rig, evidence: &Evidence) -> Reading {
    let given = match given_bones(rig, evidence) {
        Ok(given) => given,
        Err(refusal) => return Reading::refused(rig, refusal),
    };
    let skeleton = Skeleton::new(rig, evidence, &given);
    let sites = Sites::new(&skeleton, evidence);
    let reader = Reader { skin_tree: SkinTree::new(&sites), sites: &sites, evidence, given: &given };

    let in_file = reader.map_in(&Hierarchy::of(rig), false);
    if let Ok(candidate) = &in_file
        && candidate.is_well_linked()
    {
        return candidate.reading.clone();
    }
    let in_skin = reader.map_in(&reader.skin_tree.hierarchy(&given), true);
    let best = match (in_file, in_skin) {
        (Ok(file), Ok(skin)) if skin.rank(0.0) > file.rank(FILE_BIAS - file.loose_share) => skin,
        (Ok(candidate), _) | (_, Ok(candidate)) => candidate,
        (Err(Unmapped::Inconsistent(_)), Err(refusal)) | (Err(refusal), _) => return reader.without_humanoid(refusal),
    };
    // Loose bones can be put together as a humanoid's although they are an animal's.
    let has_fingers = best.reading.bones.keys().any(|bone| matches!(bone, Bone::Finger(..)));
    let animal = (given.is_empty() && !has_fingers)
        .then(|| reader.without_humanoid(Unmapped::NotHumanoid("it stands on more than two legs".into())));
    animal.filter(|animal| animal.is_creature).unwrap_or(best.reading)
}

/// What every attempt on one skeleton shares.
struct Reader<'a> {
    sites: &'a Sites<'a>,
    skin_tree: SkinTree<'a>,
    evidence: &'a Evidence<'a>,
    given: &'a Bones,
}

/// The reading that one tree gives.
struct Candidate {
    reading: Reading,
    /// The share of the skin that the tree left apart from the part that it moves with.
    loose_share: f32,
    /// Whether the tree had bones of the trunk or the limbs in the wrong place.
    has_loose_bones: bool,
    /// How many bones do not hang from the part that they start in.
    misplaced: usize,
}

impl Candidate {
    fn is_well_linked(&self) -> bool {
        self.reading.refusal.is_none() && self.loose_share < LOOSE_SHARE && !self.has_loose_bones && self.misplaced == 0
    }

    fn rank(&self, bias: f32) -> (bool, f32) {
        (
            self.reading.refusal.is_none(),
            self.reading.completeness - self.misplaced as f32 - 4.0 * self.reading.posedness.min(1.0) + bias,
        )
    }
}

impl Reader<'_> {
    fn rig(&self) -> &Rig {
        self.sites.skeleton.rig
    }

    /// Looks for the humanoid in one tree, which is the file's own unless it is `of_skin`.
    fn map_in(&self, tree: &Hierarchy, of_skin: bool) -> Result<Candidate, Unmapped> {
        let (rig, mut tree) = (self.rig(), tree.clone());
        let (bones, has_legs) = if of_skin { self.map_skin_tree(&tree)? } else { helpers::map(rig, self.evidence)? };
        let mut bones = check::with_mirrored_bones(&tree, bones, self.sites, self.evidence.chosen);
        let Relinked { loose_share, has_loose_bones, misplaced, has_armature_for_hips } =
            relink::humanoid(&mut tree, &bones, &self.skin_tree, of_skin);
        if !has_legs {
            helpers::add_legs(&mut tree, &mut bones, self.evidence.vertices);
        }
        helpers::add_hands(&mut tree, &mut bones, self.evidence.chosen);

        let built = tree.build(rig)?;
        let bones: Bones = bones.iter().filter_map(|(&bone, &joint)| Some((bone, built.ids[joint]?))).collect();
        let chosen = Vec::from_iter(Bone::all().map(|bone| (bone, bones.get(&bone).copied())));
        let BoneMap { axes, .. } = map_bones(&built.rig, &Evidence { chosen: &chosen, ..Evidence::default() })?;
        let vertices = built.vertices(self.evidence.vertices, |joint| joint);
        // The user's word stands if the file bears it out.
        let is_vouched_for = !self.given.is_empty() && !of_skin;
        let why = "its limbs hang apart from its trunk, so the hips, the upper arms and the upper legs may be wrong";
        let limbs_apart = (has_armature_for_hips && misplaced >= 2).then(|| Unmapped::Inconsistent(why.into()));
        let refusal = check::doubt(&built.rig, &bones, axes, &vertices).or(limbs_apart).filter(|_| !is_vouched_for);
        let worth = |(bone, &joint): (&Bone, &JointId)| match built.origins[joint] {
            None => 0.0,
            Some(_) if bone.is_detail() => 0.1,
            Some(_) if !bones.contains_key(&bone.mirrored()) => 0.0,
            Some(origin) if self.sites.is_control(origin) => 0.5,
            Some(_) => 1.0,
        };
        let completeness = bones.iter().map(worth).sum();
        let (posedness, stride) = posture::of_humanoid(&built.rig, &bones, &vertices);
        let (Built { rig, origins, .. }, is_creature, sample) = (built, false, vertices);
        let reading =
            Reading { rig, origins, bones, axes, refusal, completeness, posedness, stride, is_creature, sample };
        Ok(Candidate { reading, loose_share, has_loose_bones, misplaced })
    }

    /// Maps the skin's tree without the controls and copies, and with their skin on the joints that stand for them.
    fn map_skin_tree(&self, tree: &Hierarchy) -> Result<(Bones, bool), Unmapped> {
        let built = tree.build_part(self.rig(), &self.skin_tree.kept)?;
        let vertices = built.vertices(self.evidence.vertices, |joint| self.sites.site_of_skin(joint));
        let is_listed =
            |joint: JointId| self.evidence.in_skin.get(joint) == Some(&true) || self.sites.volumes[joint].is_some();
        let in_skin = Vec::from_iter(built.origins.iter().map(|origin| origin.is_some_and(is_listed)));
        let chosen = self.evidence.chosen.iter().map(|&(bone, joint)| (bone, joint.and_then(|it| built.ids[it])));
        let evidence =
            Evidence { in_skin: &in_skin, vertices: &vertices, chosen: &Vec::from_iter(chosen), ..Evidence::default() };
        let (bones, has_legs) = helpers::map(&built.rig, &evidence)?;
        Ok((bones.into_iter().filter_map(|(bone, joint)| Some((bone, built.origins[joint]?))).collect(), has_legs))
    }

    /// A creature gets a clean rig too. Anything else stays as it is.
    fn without_humanoid(&self, refusal: Unmapped) -> Reading {
        let mut reading = Reading::refused(self.rig(), refusal);
        reading.posedness = posture::of_any(self.sites);
        let legs = |rig: &Rig, evidence: &Evidence| {
            Creature::new(rig, evidence, &Anatomy::default()).ok().map(|creature| creature.leg_count())
        };
        let in_file = legs(self.rig(), self.evidence);
        reading.is_creature = in_file > Some(2);
        let Some(built) = relink::creature(&self.skin_tree).and_then(|tree| tree.build(self.rig()).ok()) else {
            return reading;
        };
        let flags = |flags: &[bool]| {
            Vec::from_iter(built.origins.iter().map(|&it| it.and_then(|it| flags.get(it)) == Some(&true)))
        };
        let (in_skin, has_mesh) = (flags(self.evidence.in_skin), flags(self.evidence.has_mesh));
        let vertices = built.vertices(self.evidence.vertices, |joint| joint);
        let evidence = Evidence { in_skin: &in_skin, has_mesh: &has_mesh, vertices: &vertices, ..Evidence::default() };
        let found = legs(&built.rig, &evidence);
        if found.is_some() && found >= in_file {
            (reading.rig, reading.origins, reading.is_creature) = (built.rig, built.origins, found > Some(2));
        }
        reading
    }
}

impl Reading {
    fn refused(rig: &Rig, refusal: Unmapped) -> Self {
        Self {
            rig: rig.clone(),
            origins: (0..rig.joints().len()).map(Some).collect(),
            bones: Bones::new(),
            axes: Quat::identity(),
            refusal: Some(refusal),
            completeness: 0.0,
            posedness: 0.0,
            stride: 0.0,
            is_creature: false,
            sample: Vec::new(),
        }
    }

    /// Whether it is a sound humanoid with a spine, a head, hands and feet, whose hips lie between its thighs.
    fn is_whole(&self) -> bool {
        let at = |bone: Bone| self.bones.get(&bone).map(|&joint| self.rig.rest_position(joint));
        let ends = Side::BOTH.into_iter().flat_map(|side| [Bone::Hand(side), Bone::Foot(side)]);
        let has_all = ends.chain([Bone::Spine, Bone::Head]).all(|bone| self.bones.contains_key(&bone));
        let [hips, thigh, knee] = [Bone::Hips, Bone::UpperLeg(Side::Left), Bone::LowerLeg(Side::Left)]
            .map(|bone| at(bone).unwrap_or_default());
        self.refusal.is_none() && has_all && (hips - thigh).norm() < 1.5 * (knee - thigh).norm()
    }

    /// The joint that was read as a bone.
    pub fn origin_of(&self, bone: Bone) -> Option<JointId> {
        self.origins[*self.bones.get(&bone)?]
    }
}

/// An even sample of the vertices, which misses no joint however small its share is.
fn thinned(vertices: &[SkinVertex], joints: usize) -> Vec<SkinVertex> {
    let sound = || vertices.iter().filter(|vertex| vertex.joints.iter().all(|&joint| (joint as usize) < joints));
    let (mut owned, mut seen) = (vec![0; joints], vec![0; joints]);
    sound().for_each(|vertex| owned[vertex.heaviest_joint()] += 1);
    let (step, mut is_weighted) = (vertices.len() / SAMPLED_VERTICES + 1, vec![false; joints]);
    let mut sample = Vec::new();
    for vertex in sound() {
        let owner = vertex.heaviest_joint();
        let is_due = seen[owner] % step.min(owned[owner] / SAMPLED_OF_JOINT + 1) == 0;
        seen[owner] += 1;
        if is_due || vertex.shares().any(|(joint, _)| !is_weighted[joint]) {
            vertex.shares().for_each(|(joint, _)| is_weighted[joint] = true);
            sample.push(*vertex);
        }
    }
    sample
}

/// Where a limb ends that has no joint there: as far beyond the middle of its skin as its top joint is before, or
/// else at the last joint below.
pub(crate) fn limb_end(rig: &Rig, top: JointId, vertices: &[SkinVertex]) -> Option<Vec3> {
    let carried = Vec::from_iter((0..rig.joints().len()).map(|joint| rig.carries(top, joint)));
    let points = vertices.iter().filter(|vertex| carried[vertex.heaviest_joint()]).map(|vertex| vertex.position);
    let (sum, count) = points.fold((Vec3::zeros(), 0.0), |(sum, count), point| (sum + point, count + 1.0));
    if count > 0.0 {
        return Some(sum * (2.0 / count) - rig.rest_position(top));
    }
    carried.iter().rposition(|&carried| carried).filter(|&last| last != top).map(|last| rig.rest_position(last))
}
