//! The tree that a skin suggests: each joint hangs from the one whose piece of skin it lies in.

use super::hierarchy::Hierarchy;
use super::mirror::{self, Mirroring};
use super::sites::{MOST_SITES, Sites};
use crate::body::mapping::{Bones, NamedPart, best};
use crate::math::smoothstep;
use crate::rig::JointId;

/// What every link costs, so that the factors below also tell between links that fit perfectly.
const LEAST_COST: f32 = 0.15;
/// Factors on the cost of a link that the file has too, of one across blended skin, of one where the child's skin is
/// blended only with others', and of hanging a part of the body from hair or clothing.
const IN_FILE: f32 = 0.35;
const ON_SEAM: f32 = 0.6;
const OFF_SEAM: f32 = 1.6;
const FROM_EXTRA: f32 = 3.0;
/// Factors for a link that the names bear out, for one that they deny, and for one from a side of the body to its
/// midline or its other side.
const NAMED: f32 = 0.5;
const MISNAMED: f32 = 4.0;
const ACROSS: f32 = 10.0;
/// What it costs to root the tree higher by the size of the skin. An upright figure grows from its hips.
const LOW_ROOT: f32 = 6.0;
/// The most that going through a joint with no skin may lengthen the way to a limb, as a clavicle does.
const LONGEST_DETOUR: f32 = 1.45;
/// The highest cost at which a joint with no skin lies in another's.
const INSIDE: f32 = 1.0;

pub(super) struct SkinTree<'a> {
    pub sites: &'a Sites<'a>,
    /// The site that all others hang from.
    pub root: Option<JointId>,
    /// For each joint, the site with skin that it hangs from in the file.
    pub file_links: Vec<Option<JointId>>,
    /// For each site with skin, the one that carries it here.
    pub links: Vec<Option<JointId>>,
    /// The joints that matter in [`Self::hierarchy`].
    pub kept: Vec<bool>,
    tree: Hierarchy,
    places: Vec<Mirroring>,
}

impl<'a> SkinTree<'a> {
    pub fn new(sites: &'a Sites<'a>) -> Self {
        let (skeleton, count) = (sites.skeleton, sites.site.len());
        let mut file_links = Vec::<Option<JointId>>::new();
        for (joint, node) in skeleton.nodes.iter().enumerate() {
            file_links.push(node.parent.and_then(|parent| match sites.site[parent] {
                site if sites.volumes[site].is_some() && site != sites.site[joint] => Some(site),
                _ => file_links[parent],
            }));
        }
        let (links, kept, tree) = (vec![None; count], vec![sites.solid.is_empty(); count], Hierarchy::of(skeleton.rig));
        let mut skin_tree = Self { sites, root: None, file_links, links, kept, tree, places: mirror::places(sites) };
        if let Some(root) = skin_tree.link_sites() {
            skin_tree.root = Some(root);
            skin_tree.line_up_leaves();
            skin_tree.hang_sites(root);
            skin_tree.hang_skinless();
        }
        skin_tree
    }

    /// The tree, with the `given` bones linked as a body's are.
    pub fn hierarchy(&self, given: &Bones) -> Hierarchy {
        let mut tree = self.tree.clone();
        tree.link_bones(given);
        tree
    }

    /// How far a site is from lying in the skin of another.
    pub fn distance(&self, parent: JointId, child: JointId) -> f32 {
        self.sites.volume(parent).cost_of_carrying(&self.sites.volume(child))
    }

    /// The same, weighed with all other evidence.
    fn cost(&self, parent: JointId, child: JointId) -> f32 {
        let own = self.cost_on_one_side(parent, child);
        match (self.places[parent], self.places[child]) {
            (Mirroring::Paired(..), Mirroring::Midline) => own * ACROSS,
            (Mirroring::Paired(_, side), Mirroring::Paired(_, other_side)) if side != other_side => own * ACROSS,
            (Mirroring::Paired(parent, _), Mirroring::Paired(child, _)) => {
                (own * self.cost_on_one_side(parent, child)).sqrt()
            }
            (Mirroring::Midline, Mirroring::Paired(child, _)) => (own * self.cost_on_one_side(parent, child)).sqrt(),
            _ => own,
        }
    }

    fn cost_on_one_side(&self, parent: JointId, child: JointId) -> f32 {
        let (skeleton, distance) = (self.sites.skeleton, self.distance(parent, child));
        let (mut cost, named) = (LEAST_COST + distance, skeleton[parent].hint.carries(skeleton[child].hint));
        cost *= match self.sites.seam(child, parent) {
            Some(share) if share > 0.1 => ON_SEAM,
            Some(0.0) => OFF_SEAM,
            _ => 1.0,
        };
        if self.file_links[child] == Some(parent) {
            // A far link may only skip the joints on the way, as that of a foot which hangs from the hips does.
            let doubt = if self.are_in_line(parent, child)
                || named == Some(true) && skeleton[child].parent == Some(parent) && skeleton[parent].hint.side.is_some()
            {
                0.0
            } else {
                smoothstep(0.5 * INSIDE, 1.5 * INSIDE, distance)
            };
            cost *= IN_FILE + (1.0 - IN_FILE) * doubt;
        } else if skeleton[parent].hint.extra && !skeleton[child].hint.extra {
            cost *= FROM_EXTRA;
        }
        cost * named.map_or(1.0, |does| if does { NAMED } else { MISNAMED })
    }

    /// Whether the file has a plain chain here, which is believed however the skin lies: an only child, no farther from
    /// its parent than a bone's length.
    fn are_in_line(&self, parent: JointId, child: JointId) -> bool {
        let (sites, skeleton) = (self.sites, self.sites.skeleton);
        let others = sites.branch_mass[parent] - sites.mass[parent] - sites.branch_mass[child];
        let is_near = skeleton.distance(parent, child) < 3.0 * sites.volume(parent).extent();
        skeleton[child].parent == Some(parent)
            && others < 1e-6
            && is_near
            && !sites.is_above_skin(parent)
            && skeleton.offset(parent, child).dot(&sites.volume(parent).axis) > 0.0
    }

    /// Fills in `links`, and returns the root.
    fn link_sites(&mut self) -> Option<JointId> {
        let solid = &self.sites.solid;
        let costs = Costs {
            count: solid.len(),
            table: solid
                .iter()
                .flat_map(|&parent| solid.iter().map(move |&child| (parent, child)))
                .map(|(parent, child)| self.cost(parent, child))
                .collect(),
        };
        let is_hips = |&at: &usize| {
            let hint = self.sites.skeleton[solid[at]].hint;
            hint.part == Some(NamedPart::Hip) && hint.side.is_none() && !hint.extra
        };
        let bulkiest = |among: &mut dyn Iterator<Item = usize>| {
            best(among, |&at| self.sites.volume(solid[at]).radius * self.sites.volume(solid[at]).mass.sqrt().sqrt())
        };
        let start = self.file_root().and_then(|root| solid.binary_search(&root).ok());
        let start = start.or_else(|| bulkiest(&mut (0..solid.len()).filter(is_hips)));
        let root = match start {
            Some(root) => root,
            None => {
                let parents = costs.tree_from(self.most_central()?);
                self.pelvis(&parents).unwrap_or_else(|| self.cheapest_root(&costs, &parents))
            }
        };
        for (child, parent) in costs.tree_from(root).into_iter().enumerate() {
            self.links[solid[child]] = parent.map(|parent| solid[parent]);
        }
        Some(solid[root])
    }

    /// A site that carries nothing, and lies on the line from its parent to the next site, is on the way there.
    fn line_up_leaves(&mut self) {
        let (sites, skeleton) = (self.sites, self.sites.skeleton);
        for &leaf in &sites.solid {
            let is_leaf = sites.solid.iter().all(|&site| self.links[site] != Some(leaf));
            let Some(mut from) = self.links[leaf].filter(|_| is_leaf) else {
                continue;
            };
            let is_on_way = |from: JointId, to: JointId| {
                let (along, off) = skeleton.along(from, to, skeleton[leaf].position);
                let points_there = sites.volume(leaf).axis.dot(&skeleton.offset(from, to)) > 0.0;
                let is_spine = [from, leaf, to].iter().all(|&site| self.places[site] == Mirroring::Midline);
                to != leaf
                    && off < if is_spine && points_there { 0.3 } else { 0.1 }
                    && along < 0.98
                    && along > if points_there { -0.02 } else { 0.05 }
            };
            let mut next = sites.solid.iter().copied().find(|&to| self.links[to] == Some(from) && is_on_way(from, to));
            if let Some(above) = self.links[from].filter(|&above| next.is_none() && is_on_way(above, from)) {
                (from, next) = (above, Some(from));
            }
            if let Some(next) = next.filter(|&next| self.file_links[next] != Some(from) || !skeleton[leaf].hint.twist) {
                (self.links[leaf], self.links[next]) = (Some(from), Some(leaf));
            }
        }
    }

    /// The site that the file hangs nearly all others from, unless that is only a base for them.
    fn file_root(&self) -> Option<JointId> {
        let sites = self.sites;
        let holds_most = |&site: &JointId| {
            let children = sites.solid.iter().filter(|&&child| self.file_links[child] == Some(site));
            let far = children.clone().filter(|&&child| self.distance(site, child) > 2.0 * INSIDE).count();
            sites.branch_mass[site] > 0.9 && 2 * far < children.count()
        };
        sites.solid.iter().copied().find(holds_most)
    }

    /// The place among the sites of the one that is nearest to all the others.
    fn most_central(&self) -> Option<usize> {
        let volumes = Vec::from_iter(self.sites.solid.iter().map(|&site| self.sites.volume(site)));
        let spread =
            |at: usize| volumes.iter().map(|it| (it.centroid - volumes[at].centroid).norm() * it.extent()).sum::<f32>();
        best(0..volumes.len(), |&at| volumes[at].radius.sqrt().sqrt() / spread(at))
    }

    /// The site on the midline beside the top of the limb that reaches lowest, if that is a leg.
    fn pelvis(&self, parents: &[Option<usize>]) -> Option<usize> {
        let (solid, height) = (&self.sites.solid, |at: usize| self.sites.volume(self.sites.solid[at]).centroid.y);
        let foot =
            best((0..solid.len()).filter(|&at| matches!(self.places[solid[at]], Mirroring::Paired(..))), |&at| {
                -height(at)
            })?;
        let is_on_midline = |at: &usize| self.places[solid[*at]] == Mirroring::Midline;
        let thigh = std::iter::successors(Some(foot), |&at| parents[at]).take_while(|at| !is_on_midline(at)).last()?;
        let pelvis =
            best((0..solid.len()).filter(is_on_midline), |&at| -self.sites.skeleton.distance(solid[at], solid[thigh]))?;
        let lowest = (0..solid.len()).map(height).fold(f32::MAX, f32::min);
        (height(pelvis) - height(foot) > 0.07 * self.sites.size && height(foot) - lowest < 0.1 * self.sites.size)
            .then_some(pelvis)
    }

    /// The site on the midline from which the links of a tree, turned where need be, cost least.
    fn cheapest_root(&self, costs: &Costs, parents: &[Option<usize>]) -> usize {
        let volume = |at: usize| self.sites.volume(self.sites.solid[at]);
        let mut waiting = Vec::from_iter(parents.iter().position(Option::is_none).map(|root| (root, 0.0)));
        let mut cheapest = (0, f32::MAX);
        while let Some((at, cost)) = waiting.pop() {
            let as_root = cost + LOW_ROOT * volume(at).centroid.y / self.sites.size;
            if as_root < cheapest.1 {
                cheapest = (at, as_root);
            }
            let children = || (0..parents.len()).filter(|&child| parents[child] == Some(at));
            let is_paired = |child: usize| {
                children().any(|other| other != child && volume(child).matches(&volume(other), volume(at).root))
            };
            waiting.extend(
                children()
                    .filter(|&child| !is_paired(child))
                    .map(|child| (child, cost + costs.of(child, at) - costs.of(at, child))),
            );
        }
        cheapest.0
    }

    /// Hangs the sites with skin. Where the file has the same link, the joints that it has on the way stay.
    fn hang_sites(&mut self, root: JointId) {
        let (sites, skeleton) = (self.sites, self.sites.skeleton);
        sites.solid.iter().for_each(|&site| self.tree.detach(site));
        let is_free = |joint: &JointId| {
            skeleton.rig.lineage(*joint).all(|it| sites.site[it] == it && sites.volumes[it].is_none())
        };
        if let Some(base) = skeleton.above(root).find(is_free) {
            self.tree.hang(root, base);
            skeleton.rig.lineage(base).for_each(|joint| self.kept[joint] = true);
        }
        for &site in &sites.solid {
            self.kept[site] = true;
            self.links[site].into_iter().for_each(|link| _ = self.tree.hang(site, link));
        }
        for &site in &sites.solid {
            let Some(link) = self.links[site] else { continue };
            let mut way =
                Vec::from_iter(skeleton.above(site).map(|joint| sites.site[joint]).take_while(|&it| it != link));
            // A pelvis with no skin of its own carries what the file hangs from it.
            let is_pelvis = |joint: JointId| {
                link == root && self.tree.parent(root) == Some(joint) && self.distance(root, joint) < INSIDE
            };
            if let Some(&pelvis) =
                way.first().filter(|&&joint| is_pelvis(joint) && skeleton.distance(joint, root) > 0.01 * sites.size)
            {
                self.tree.hang(site, pelvis);
            } else if self.file_links[site] == Some(link) {
                way.retain(|&joint| joint != site && skeleton[joint].is_bone);
                way.dedup();
                self.insert(link, way.into_iter().rev(), site);
            }
        }
    }

    /// Puts joints, parents first, between a site and its parent.
    fn insert(&mut self, mut parent: JointId, joints: impl Iterator<Item = JointId>, site: JointId) {
        for joint in joints {
            if self.tree.carries(parent, joint) && self.kept[joint]
                || !self.kept[joint] && self.tree.hang(joint, parent)
            {
                (self.kept[joint], parent) = (true, joint);
            }
        }
        self.tree.hang(site, parent);
    }

    /// Finds a place for the other joints: on the way to a site, in the skin of one, or where the file has them.
    fn hang_skinless(&mut self) {
        let (sites, skeleton) = (self.sites, self.sites.skeleton);
        let is_open =
            |&joint: &JointId| sites.site[joint] == joint && skeleton[joint].counts && !sites.is_above_skin(joint);
        let mut searches = 0;
        for joint in (0..self.kept.len()).filter(is_open) {
            let node = &skeleton[joint];
            if self.kept[joint] || sites.volumes[joint].is_none() && node.hint.extra && node.given.is_none() {
                continue;
            }
            let file_parent = node.parent.filter(|&parent| {
                self.kept[parent] && !sites.is_above_skin(parent) || self.file_links[joint] == Some(parent)
            });
            let is_loose = node.is_bone && sites.volumes[joint].is_none() && searches < MOST_SITES;
            searches += usize::from(is_loose);
            let may_lead_on = is_loose && !node.hint.twist && (node.children.len() <= 1);
            if let Some(site) = may_lead_on.then(|| self.site_beyond(joint)).flatten() {
                self.insert_near(joint, site);
            } else if let Some(parent) = file_parent {
                self.kept[joint] = self.tree.hang(joint, parent);
            } else if self.file_links[joint].is_none() && searches < MOST_SITES {
                let nearest = best(sites.solid.iter().copied(), |&site| -self.distance(site, joint));
                let inside = nearest.filter(|&site| self.distance(site, joint) < INSIDE);
                self.kept[joint] = inside.is_some_and(|site| self.tree.hang(joint, site));
            }
            self.kept[joint] |= node.given.is_some();
        }
    }

    /// The site that a joint with no skin lies on the way to: on the line of a bone, or aside as a clavicle is.
    fn site_beyond(&self, joint: JointId) -> Option<JointId> {
        let (sites, skeleton) = (self.sites, self.sites.skeleton);
        let fits = sites.solid.iter().filter_map(|&site| {
            let link = self.links[site]?;
            let (along, off) = skeleton.along(link, site, skeleton[joint].position);
            let detour =
                (skeleton.distance(link, joint) + skeleton.distance(joint, site)) / skeleton.distance(link, site);
            let is_elsewhere = self.file_links[joint].is_some_and(|own| own != link)
                || sites.branch_mass[joint] > 0.0 && !skeleton.rig.carries(joint, site);
            if is_elsewhere || !(0.05..0.95).contains(&along) || detour > LONGEST_DETOUR {
                return None;
            }
            let has_pair = || {
                let mut siblings =
                    sites.solid.iter().filter(|&&other| other != site && self.links[other] == Some(link));
                siblings.any(|&other| sites.volume(site).matches(&sites.volume(other), skeleton[link].position))
            };
            (off < 0.05 || has_pair()).then_some((site, detour))
        });
        best(fits, |(_, detour)| -detour).map(|(site, _)| site)
    }

    /// Puts a joint among those on the way to a site, by its distance from that.
    fn insert_near(&mut self, joint: JointId, site: JointId) {
        let is_nearer = |&above: &JointId| {
            Some(above) != self.links[site] && self.tree.distance(above, site) < self.tree.distance(joint, site)
        };
        let below = self.tree.lineage(site).take_while(is_nearer).last().unwrap_or(site);
        if let Some(parent) = self.tree.parent(below) {
            self.insert(parent, [joint].into_iter(), below);
        }
    }
}

/// The cost of each link between so many sites.
struct Costs {
    count: usize,
    table: Vec<f32>,
}

impl Costs {
    fn of(&self, parent: usize, child: usize) -> f32 {
        self.table[parent * self.count + child]
    }

    /// Each site's parent in a cheap tree. It is grown by Prim's method, and then each site may pick a better parent.
    fn tree_from(&self, root: usize) -> Vec<Option<usize>> {
        let (mut parents, mut offers) = (vec![None; self.count], vec![root; self.count]);
        let mut outside = Vec::from_iter((0..self.count).filter(|&site| site != root));
        while let Some(place) = best(0..outside.len(), |&place| -self.of(offers[outside[place]], outside[place])) {
            let site = outside.swap_remove(place);
            parents[site] = Some(offers[site]);
            for &other in &outside {
                if self.of(site, other) < self.of(offers[other], other) {
                    offers[other] = site;
                }
            }
        }
        for site in (0..self.count).filter(|&site| site != root) {
            for other in 0..self.count {
                let is_below = || std::iter::successors(Some(other), |&it| parents[it]).any(|above| above == site);
                if parents[site].is_some_and(|parent| self.of(other, site) < self.of(parent, site)) && !is_below() {
                    parents[site] = Some(other);
                }
            }
        }
        // Growing may have reached the second joint of a bone before its first.
        for site in 0..self.count {
            let Some((parent, above)) = parents[site].and_then(|parent| Some((parent, parents[parent]?))) else {
                continue;
            };
            if self.of(above, site) + self.of(site, parent) < self.of(above, parent) + self.of(parent, site) {
                (parents[site], parents[parent]) = (Some(above), Some(site));
            }
        }
        parents
    }
}
