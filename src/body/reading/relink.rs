//! Making a clean rig: bones hang from each other as a body's do, and every other joint that moves skin hangs from
//! the part that it moves with. A link that the file has right is kept.

use super::hierarchy::Hierarchy;
use super::skin_tree::SkinTree;
use crate::body::mapping::{Bones, best};
use crate::rig::{Bone, JointId, Side};

/// A joint lies in another's skin below the first cost, and has nothing to do with it above the second.
const WITHIN: f32 = 1.0;
const APART: f32 = 2.5;
/// A loose branch that spans more than this share of the skin's size is another figure, or scenery.
const LARGEST_LOOSE: f32 = 0.45;

/// What had to be mended.
pub(super) struct Relinked {
    /// The share of the skin that did not hang from the part that it moves with.
    pub loose_share: f32,
    /// Whether a bone other than a foot was out of place.
    pub has_loose_bones: bool,
    /// How many bones still hang from another part than the one whose skin they start in.
    pub misplaced: usize,
    /// Whether the hips lie outside the trunk, and carry everything.
    pub has_armature_for_hips: bool,
}

/// Turns the `tree` in which these bones were found into a clean rig's.
pub(super) fn humanoid(tree: &mut Hierarchy, bones: &Bones, skin_tree: &SkinTree, of_skin: bool) -> Relinked {
    let moved = tree.link_bones(bones);
    let mut linker = Linker::new(tree, bones.values().copied(), skin_tree);
    let mut trunk = bones.values().copied();
    let body_root =
        trunk.next().and_then(|hips| tree.lineage(hips).find(|&it| bones.values().all(|&bone| tree.carries(it, bone))));
    let loose_share = body_root.map_or(0.0, |body_root| linker.gather(body_root, of_skin));
    let misplaced = bones.iter().filter(|&(&bone, &joint)| !of_skin && linker.is_misplaced(bone, joint, bones)).count();
    let has_armature_for_hips = linker.is_base(bones[&Bone::Hips]);
    *tree = linker.tree;
    Relinked {
        loose_share,
        misplaced,
        has_armature_for_hips,
        has_loose_bones: moved.iter().any(|bone| !matches!(bone, Bone::Foot(_)) && !bone.is_detail()),
    }
}

/// A clean tree for any other skin. `None` if the file's own is one.
pub(super) fn creature(skin_tree: &SkinTree) -> Option<Hierarchy> {
    let (sites, root) = (skin_tree.sites, skin_tree.root.filter(|_| skin_tree.sites.is_skinned)?);
    let rig = sites.skeleton.rig;
    let is_in_body = |&joint: &JointId| {
        sites.solid.iter().any(|&site| {
            skin_tree.distance(site, joint) < WITHIN && sites.volume(site).radius > 0.5 * sites.volume(root).radius
        })
    };
    let body_root = rig.lineage(root).take_while(is_in_body).last().filter(|&joint| sites.branch_mass[joint] > 0.6);
    let mut linker = match body_root {
        Some(body_root) => Linker::new(&Hierarchy::of(rig), [body_root].into_iter(), skin_tree),
        None => Linker::new(&skin_tree.hierarchy(&Bones::new()), sites.solid.iter().copied(), skin_tree),
    };
    linker.gather(body_root.unwrap_or(root), false);
    let is_changed = rig.joints().iter().enumerate().any(|(joint, own)| own.parent != linker.tree.parent(joint));
    is_changed.then_some(linker.tree)
}

/// A body's own joints, which are in place, and all the others.
struct Linker<'a> {
    tree: Hierarchy,
    is_fixed: Vec<bool>,
    skin_tree: &'a SkinTree<'a>,
}

impl<'a> Linker<'a> {
    /// Some joints and those that carry them are linked as in `found`, and the rest as in the file.
    fn new(found: &Hierarchy, joints: impl Iterator<Item = JointId>, skin_tree: &'a SkinTree<'a>) -> Self {
        let (mut tree, mut is_fixed) = (Hierarchy::of(skin_tree.sites.skeleton.rig), vec![false; found.len()]);
        joints.flat_map(|joint| found.lineage(joint)).for_each(|joint| is_fixed[joint] = true);
        let fixed = || (0..found.len()).filter(|&joint| is_fixed[joint]);
        fixed().for_each(|joint| tree.detach(joint));
        for (joint, parent) in fixed().filter_map(|joint| Some((joint, found.parent(joint)?))) {
            tree.hang(joint, parent);
        }
        Self { tree, is_fixed, skin_tree }
    }

    /// The body's own joint that a joint moves with.
    fn part_of(&self, joint: JointId) -> Option<JointId> {
        self.tree.lineage(joint).find(|&above| self.is_fixed[above])
    }

    /// Whether a joint carries everything and lies outside the trunk, as an armature does.
    fn is_base(&self, joint: JointId) -> bool {
        let (skin_tree, sites) = (self.skin_tree, self.skin_tree.sites);
        sites.is_above_skin(joint)
            && skin_tree.root.is_some_and(|root| root != joint && skin_tree.distance(root, joint) > 2.0 * WITHIN)
    }

    fn is_misplaced(&self, bone: Bone, joint: JointId, bones: &Bones) -> bool {
        let (skin_tree, site) = (self.skin_tree, self.skin_tree.sites.site[joint]);
        let Some(link) = skin_tree.links[site].filter(|_| bone != Bone::Hips && !bone.is_detail()) else {
            return false;
        };
        let part = self.part_of(link).filter(|&part| !self.is_base(part));
        let is_carried = part.is_some_and(|part| self.tree.carries(part, joint) || self.tree.carries(joint, part));
        // Legs may hang beside the pelvis from a joint within it, or beside a trunk of one joint.
        let is_of_trunk = bones.get(&Bone::UpperArm(Side::Left)).is_some_and(|&arm| self.tree.carries(link, arm));
        let is_beside_trunk = matches!(bone, Bone::UpperLeg(_))
            && is_of_trunk
            && (skin_tree.distance(link, bones[&Bone::Hips]) < 2.0 * WITHIN
                || bones.get(&Bone::Spine) == Some(&link) && !bones.contains_key(&Bone::Chest));
        let is_far = skin_tree.file_links[site]
            .is_none_or(|own| skin_tree.distance(own, site) > skin_tree.distance(link, site) + WITHIN);
        is_far && !is_carried && !is_beside_trunk && skin_tree.distance(link, site) < APART
    }

    /// Brings all skin to the body below `body_root`, and returns the share that had to move. Rigid parts that hang
    /// elsewhere are scenery, unless the body is known to be made of `loose_parts`.
    fn gather(&mut self, body_root: JointId, loose_parts: bool) -> f32 {
        let sites = self.skin_tree.sites;
        let mut moved_mass = self.hang_twins(body_root);
        let movable = Vec::from_iter(sites.solid.iter().copied().filter(|&site| !self.is_fixed[site]));
        for &site in movable.iter().filter(|_| sites.is_skinned || loose_parts) {
            let parent =
                match self.tree.carries(body_root, site) && !self.part_of(site).is_some_and(|it| self.is_base(it)) {
                    true => self.better_parent(site),
                    false => self.parent_in_body(site, body_root),
                };
            if parent.is_some_and(|parent| self.tree.hang(site, parent)) {
                moved_mass += sites.branch_mass[site];
            }
        }
        moved_mass += self.hang_twins(body_root);
        // Whatever is still apart comes along with the nearest part.
        for joint in (0..self.tree.len()).filter(|&joint| sites.is_skinned && sites.mass[joint] > 0.0) {
            if !self.is_fixed[joint] && !self.tree.carries(body_root, joint) && self.is_small(joint) {
                let parts = sites
                    .solid
                    .iter()
                    .copied()
                    .filter(|&site| self.is_fixed[site] && self.tree.carries(body_root, site));
                let cost = |site: JointId| self.skin_tree.distance(site, sites.site[joint]);
                let nearest = best(parts, |&site| -cost(site)).filter(|&site| cost(site) < APART);
                self.tree.hang(joint, nearest.unwrap_or(body_root));
            }
        }
        self.lower_weighted_bases(body_root);
        moved_mass
    }

    /// Hangs the controls and copies that lead to skin from the joints that they are twins of.
    fn hang_twins(&mut self, body_root: JointId) -> f32 {
        let (sites, count) = (self.skin_tree.sites, self.tree.len());
        let mut leaders = Vec::from_iter((0..count).map(|joint| self.tree.carries(body_root, joint).then_some(joint)));
        (0..count).filter(|&joint| self.is_fixed[joint]).for_each(|joint| leaders[sites.site[joint]] = Some(joint));
        let leader = |joint: JointId| leaders[sites.site[joint]].filter(|&leader| leader != joint);
        let (mut is_moved, mut moved_mass) = (vec![false; count], 0.0);
        for joint in (0..count).filter(|&joint| sites.branch_mass[joint] > 0.0 && !self.is_fixed[joint]) {
            let Some(own) = leader(joint).filter(|&own| self.tree.carries(body_root, own)) else { continue };
            let part = self.part_of(joint).filter(|&part| self.tree.carries(body_root, part) && !self.is_base(part));
            let is_copy = sites.mass[joint] > 0.0
                || sites.skeleton[joint].parent.is_some_and(|parent| is_moved[parent])
                || sites.skeleton[joint]
                    .children
                    .iter()
                    .filter_map(|&it| leader(it))
                    .any(|it| it != own && self.tree.carries(own, it));
            // A pad or a skirt that hangs from the bone above is meant to stay with that.
            let is_in_place = |part: JointId| {
                let is_near =
                    self.tree.parent(own) == Some(part) || self.tree.distance(part, joint) < 0.01 * sites.size;
                Some(part) == self.part_of(own) || is_near && !is_copy || !self.is_fixed[own]
            };
            if !part.is_some_and(is_in_place) && self.tree.hang(joint, own) {
                is_moved[joint] = true;
                moved_mass += sites.mass[joint];
            }
        }
        moved_mass
    }

    /// The parent for a site of the body that has nothing to do with the part that the file hangs it from.
    fn better_parent(&self, site: JointId) -> Option<JointId> {
        let (sites, skin_tree) = (self.skin_tree.sites, self.skin_tree);
        let (link, own) = (skin_tree.links[site]?, skin_tree.file_links[site]?);
        let is_blended_with = |other| sites.seam(site, other).map(|share| share > 0.0);
        let is_wrong = skin_tree.distance(own, site) > APART && is_blended_with(own) != Some(true);
        let is_right = skin_tree.distance(link, site) < WITHIN && is_blended_with(link) != Some(false);
        let is_deformer = sites.skeleton[site].mass > 0.0 && !sites.skeleton[site].hint.extra;
        let is_further_out =
            self.part_of(site).is_some_and(|part| self.tree.carries(part, link) && self.part_of(link) != Some(part));
        (is_wrong && is_right && is_deformer && is_further_out).then_some(link)
    }

    /// The parent for a site that hangs apart from the body, if the skin leads from it to the body.
    fn parent_in_body(&self, site: JointId, body_root: JointId) -> Option<JointId> {
        let links = &self.skin_tree.links;
        let mut way = std::iter::successors(links[site], |&above| links[above]);
        let parent = way.clone().find(|&above| !self.tree.carries(site, above))?;
        let is_near = self.skin_tree.distance(links[site]?, site) < APART
            || self.skin_tree.sites.seam(site, links[site]?) > Some(0.0);
        (is_near && self.is_small(site) && way.any(|above| self.tree.carries(body_root, above))).then_some(parent)
    }

    fn is_small(&self, joint: JointId) -> bool {
        let (sites, rig) = (self.skin_tree.sites, self.skin_tree.sites.skeleton.rig);
        // Only the top of a loose branch is judged, and the rest goes or stays with it.
        let is_loose = |&above: &JointId| !self.is_fixed[above];
        let top =
            self.tree.lineage(joint).take_while(is_loose).filter(|&it| sites.mass[it] > 0.0).last().unwrap_or(joint);
        let is_thin = sites.volume(sites.site[top]).radius < LARGEST_LOOSE * sites.size / 2.0;
        let branches = sites.skeleton[top].children.iter().filter(|&&child| sites.branch_mass[child] > 0.02).count();
        is_thin
            && !(sites.branch_mass[top] > 0.15 && branches >= 3 && rig.joints()[top].parent == self.tree.parent(top))
    }

    /// A joint above the body whose skin is blended with the body's has to move with it.
    fn lower_weighted_bases(&mut self, body_root: JointId) {
        let sites = self.skin_tree.sites;
        for base in Vec::from_iter(self.tree.lineage(body_root).skip(1).filter(|&joint| sites.mass[joint] > 0.0)) {
            let is_blended = |&site: &JointId| sites.seam(base, site) > Some(0.0) && self.tree.carries(body_root, site);
            let below = self.tree.lineage(body_root).find(|&joint| self.tree.parent(joint) == Some(base));
            if let Some(below) = below.filter(|_| sites.solid.iter().any(is_blended)) {
                self.tree.force(base, below);
                self.tree.hang(base, body_root);
            }
        }
    }
}
