//! The places where a skeleton bends its skin.
//!
//! A control bone and its deform bone, or a bone and its copy in an outfit, are twins: they are one site, which is
//! known by the number of the joint that stands for them.

use std::collections::HashMap;

use super::volume::Volume;
use crate::body::mapping::{Evidence, NamedPart, Skeleton, best};
use crate::math::{Vec3, angle_between};
use crate::rig::JointId;

/// The most joints that are compared with each other. Those with less skin stay where the file has them.
pub(super) const MOST_SITES: usize = 400;
/// How near twins are, as shares of the skin's size. Those with one name may be farther apart.
const SAME_PLACE: f32 = 0.002;
const NAMESAKES: f32 = 0.02;
const THINNEST: f32 = 0.003;
/// With fewer rigid parts than this side by side, no limb has two.
const FEWEST_LOOSE_PARTS: usize = 8;

pub(super) struct Sites<'a> {
    pub skeleton: &'a Skeleton<'a>,
    /// The diagonal of the box around the skin.
    pub size: f32,
    /// For each joint, whether it carries all of the skin or is the armature of an outfit.
    is_above_skin: Vec<bool>,
    /// For each joint, its site.
    pub site: Vec<JointId>,
    /// The sites that have skin.
    pub solid: Vec<JointId>,
    /// By site.
    pub volumes: Vec<Option<Volume>>,
    /// For each joint, its own share of the skin, and that of its whole branch in the file.
    pub mass: Vec<f32>,
    pub branch_mass: Vec<f32>,
    /// Whether the mesh is skinned, and not made of rigid parts alone.
    pub is_skinned: bool,
    /// For each joint, the bone that its vertices count for: a rigid mesh is part of the bone that holds it.
    owners: Vec<JointId>,
    /// How much skin two sites share, with the lower number first, and how much each shares in all.
    seams: HashMap<[JointId; 2], f32>,
    seam_totals: Vec<f32>,
}

impl<'a> Sites<'a> {
    pub fn new(skeleton: &'a Skeleton<'a>, evidence: &Evidence) -> Self {
        let (count, is_skinned) = (skeleton.nodes.len(), evidence.in_skin.contains(&true));
        let owners = owners(skeleton, evidence, is_skinned);
        let (mut points, share) = (vec![Vec::new(); count], 1.0 / evidence.vertices.len() as f32);
        let (mut low, mut high) = (Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN));
        let listed = evidence.in_skin.iter().filter(|listed| **listed).count();
        let is_listed = |joint: JointId| evidence.in_skin.get(joint) == Some(&true);
        for vertex in evidence.vertices {
            for (joint, weight) in vertex.shares() {
                // A skinned figure's scenery hangs from no joint of the skin, or from its root.
                let is_held = |owner: JointId| {
                    skeleton[owner].mass > 0.0
                        || 2 * skeleton[owner].bones_below < listed
                        || skeleton[owner].parent.is_some_and(is_listed)
                };
                if !is_skinned || is_listed(owners[joint]) && is_held(owners[joint]) {
                    points[owners[joint]].push((vertex.position, weight * share));
                    (low, high) = (low.inf(&vertex.position), high.sup(&vertex.position));
                }
            }
        }
        let size = if low <= high { (high - low).norm() } else { 0.0 };
        let fit = |joint: JointId, points: &[_]| Volume::fit(skeleton[joint].position, points, THINNEST * size);
        let volumes = Vec::from_iter((0..count).map(|joint| fit(joint, &points[joint]).filter(|_| size > 0.0)));
        let mass = Vec::from_iter(volumes.iter().map(|volume| volume.map_or(0.0, |volume| volume.mass)));
        let mut branch_mass = mass.clone();
        for joint in (0..count).rev() {
            skeleton[joint].parent.into_iter().for_each(|parent| branch_mass[parent] += branch_mass[joint]);
        }
        let is_above_skin = above_skin(skeleton, &volumes, &branch_mass);

        let (site, solid, seams, seam_totals) = ((0..count).collect(), Vec::new(), HashMap::new(), vec![0.0; count]);
        let mut sites = Self {
            skeleton,
            size,
            is_above_skin,
            site,
            solid,
            volumes,
            mass,
            branch_mass,
            is_skinned,
            owners,
            seams,
            seam_totals,
        };
        let compared = sites.find_twins();
        for joint in (0..count).filter(|&joint| sites.site[joint] != joint) {
            let own = std::mem::take(&mut points[joint]);
            points[sites.site[joint]].extend(own);
        }
        sites.volumes = (0..count).map(|joint| fit(joint, &points[joint]).filter(|_| size > 0.0)).collect();
        sites.solid = compared.into_iter().filter(|&site| sites.volumes[site].is_some()).collect();
        sites.solid.sort_unstable();
        sites.find_seams(evidence);
        sites
    }

    /// Gives each joint its site, and returns the sites that were compared. The user's choices come first, and then
    /// the joints of the skeleton with the most skin.
    fn find_twins(&mut self) -> Vec<JointId> {
        let (skeleton, mut family) = (self.skeleton, Vec::<JointId>::new());
        for (joint, node) in skeleton.nodes.iter().enumerate() {
            family.push(node.parent.filter(|_| !self.is_above_skin(joint)).map_or(joint, |parent| family[parent]));
        }
        let is_candidate = |&joint: &JointId| {
            skeleton[joint].given.is_some()
                || self.mass[joint] > 0.0
                || skeleton[joint].is_bone && !self.is_above_skin(joint)
        };
        let mut order = Vec::from_iter((0..family.len()).filter(is_candidate).filter(|_| self.size > 0.0));
        order.sort_by(|&a, &b| self.mass[b].total_cmp(&self.mass[a]));
        let lightest = order.get(MOST_SITES * 3 / 4).map_or(0.0, |&joint| self.mass[joint]);
        let precedence = |joint: JointId| {
            let (node, mass) = (&skeleton[joint], self.mass[joint]);
            let family_mass = if mass > 0.0 { self.branch_mass[family[joint]] } else { 0.0 };
            [
                f32::from(node.given.is_some()),
                f32::from(mass > lightest),
                f32::from(node.mass > 0.0),
                family_mass,
                if mass > 0.0 { family[joint] as f32 } else { 0.0 },
                mass,
                f32::from(!node.hint.extra),
                node.parent.map_or(0.0, |parent| self.mass[parent]),
                self.branch_mass[joint],
            ]
        };
        order.sort_by(|&a, &b| precedence(b).partial_cmp(&precedence(a)).unwrap_or(std::cmp::Ordering::Equal));

        let mut compared = Vec::new();
        for joint in order {
            let turn = |site: JointId| {
                angle_between(skeleton.rig.rest_world()[site].rotation, skeleton.rig.rest_world()[joint].rotation)
            };
            let twins = compared.iter().copied().filter(|&site| self.are_twins(site, joint));
            match best(twins, |&site| self.likeness(site, joint) - turn(site)) {
                Some(site) => self.site[joint] = site,
                None if compared.len() < MOST_SITES => compared.push(joint),
                None => {}
            }
        }
        compared
    }

    fn are_twins(&self, site: JointId, joint: JointId) -> bool {
        let (skeleton, apart) = (self.skeleton, self.skeleton.distance(site, joint) / self.size);
        if apart > NAMESAKES || skeleton[joint].given.is_some() {
            return false;
        }
        if apart > SAME_PLACE && !self.are_namesakes(site, joint) {
            return false;
        }
        let is_in_line = skeleton.rig.carries(site, joint) || skeleton.rig.carries(joint, site);
        // The bones of a palm may all start at the wrist.
        let are_siblings =
            skeleton[site].parent.is_some_and(|it| skeleton[joint].parent == Some(it) && self.mass[it] > 0.0);
        let are_fingers = [site, joint].iter().all(|&it| matches!(skeleton[it].hint.part, Some(NamedPart::Digit(_))));
        if are_fingers && skeleton[site].hint.part != skeleton[joint].hint.part {
            return false;
        }
        match self.volumes[site].zip(self.volumes[joint]) {
            Some((a, b)) if are_siblings => a.axis.dot(&b.axis) > 0.98,
            None if are_siblings
                && skeleton[joint].children.iter().any(|&child| self.mass[child] > 0.0)
                && self.mass[site] > 0.0 =>
            {
                skeleton[site].children.is_empty()
            }
            // A pelvis and a spine may start at one point, and go opposite ways.
            Some(_) => !is_in_line && self.likeness(site, joint) > 0.5,
            None => !(is_in_line && skeleton[site].hint.twist),
        }
    }

    fn are_namesakes(&self, a: JointId, b: JointId) -> bool {
        let [a, b] = [a, b].map(|joint| &self.skeleton.rig.joints()[joint].name);
        a == b && !a.is_empty()
    }

    /// Over 0.5 for two joints in one place that have one name, or whose skins lie the same way from it.
    fn likeness(&self, a: JointId, b: JointId) -> f32 {
        let same_way = self.volumes[a].zip(self.volumes[b]).map_or(0.0, |(a, b)| a.axis.dot(&b.axis));
        same_way + 2.0 * f32::from(self.are_namesakes(a, b))
    }

    fn find_seams(&mut self, evidence: &Evidence) {
        for vertex in evidence.vertices {
            let owner = self.site_of_skin(vertex.heaviest_joint());
            for (joint, weight) in vertex.shares() {
                let other = self.site_of_skin(joint);
                if other != owner {
                    *self.seams.entry([owner.min(other), owner.max(other)]).or_default() += weight;
                    self.seam_totals[owner] += weight;
                    self.seam_totals[other] += weight;
                }
            }
        }
    }

    /// The site that a joint's share of a vertex counts for.
    pub fn site_of_skin(&self, joint: JointId) -> JointId {
        self.site[self.owners[joint]]
    }

    /// Whether a joint carries all of the skin, or is the armature of an outfit.
    pub fn is_above_skin(&self, joint: JointId) -> bool {
        self.is_above_skin[joint]
    }

    /// Whether a joint has no skin, while a twin of it has.
    pub fn is_control(&self, joint: JointId) -> bool {
        self.mass[joint] == 0.0 && self.volumes[self.site[joint]].is_some()
    }

    /// The share of a site's blended skin that it has in common with another. `None` if it has no such skin.
    pub fn seam(&self, site: JointId, other: JointId) -> Option<f32> {
        let total = self.seam_totals[site];
        (total > 0.0).then(|| self.seams.get(&[site.min(other), site.max(other)]).map_or(0.0, |shared| shared / total))
    }

    /// The volume of a site, or else a point.
    pub fn volume(&self, site: JointId) -> Volume {
        self.volumes[site].unwrap_or(Volume::point(self.skeleton[site].position, 5.0 * THINNEST * self.size))
    }
}

fn above_skin(skeleton: &Skeleton, volumes: &[Option<Volume>], branch_mass: &[f32]) -> Vec<bool> {
    let mut weighted = (0..volumes.len()).filter(|&joint| volumes[joint].is_some());
    let top = weighted.next().and_then(|first| weighted.try_fold(first, |top, joint| skeleton.fork(top, joint)));
    let thickest = volumes.iter().flatten().map(|volume| volume.radius).fold(0.0, f32::max);
    let mut is_above = Vec::<bool>::new();
    for (joint, node) in skeleton.nodes.iter().enumerate() {
        let is_in_trunk = |volume: &Volume| {
            volume.radius > 0.4 * thickest
                && volume.cost_of_carrying(&Volume::point(node.position, volume.radius)) < 1.0
        };
        let is_armature = branch_mass[joint] > 0.15
            && volumes[joint].is_none()
            && node.parent.is_none_or(|parent| is_above[parent])
            && (node.parent.is_none() || !volumes.iter().flatten().any(is_in_trunk));
        is_above.push(is_armature || top.is_some_and(|top| joint <= top && branch_mass[joint] > 0.0));
    }
    is_above
}

fn owners(skeleton: &Skeleton, evidence: &Evidence, is_skinned: bool) -> Vec<JointId> {
    let mut meshes = vec![0; skeleton.nodes.len()];
    for (node, _) in skeleton.nodes.iter().zip(evidence.has_mesh).filter(|(_, has_mesh)| **has_mesh) {
        node.parent.into_iter().for_each(|parent| meshes[parent] += 1);
    }
    let total: usize = meshes.iter().sum();
    let holds_all = |joint: JointId| meshes[joint] == total && total >= FEWEST_LOOSE_PARTS;
    let mut owners = Vec::<JointId>::new();
    for (joint, node) in skeleton.nodes.iter().enumerate() {
        // A flat list of many rigid parts has no other bones than those.
        let is_part = |parent| !is_skinned && holds_all(parent) && evidence.has_mesh.get(joint) == Some(&true);
        owners.push(
            node.parent.filter(|&parent| !node.is_bone && !is_part(parent)).map_or(joint, |parent| owners[parent]),
        );
    }
    owners
}
