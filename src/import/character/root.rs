//! The joint that takes a character's root motion.

use nalgebra::Matrix3;

use super::Character;
use crate::Result;
use crate::rig::JointId;

impl Character {
    /// The topmost joint of a skin above its `body_root`, if its keys are in the world's axes and units.
    pub(crate) fn root_above(&self, body_root: JointId) -> Option<JointId> {
        let (world, is_skinned) =
            (self.tree.world_matrices(), self.skeleton.lineage(body_root).any(|it| self.links[it].in_skin));
        let is_root = |&joint: &JointId| {
            let Some(node) = self.tree.nodes.get(self.links[joint].node) else { return false };
            let above = node.parent.map_or(Matrix3::identity(), |parent| crate::math::linear(&world[parent]));
            (self.links[joint].in_skin || !is_skinned) && (above - Matrix3::identity()).norm() < 1e-4
        };
        self.skeleton.lineage(body_root).skip(1).filter(is_root).last()
    }

    /// The same character with a new last node above all that carries a `joint`. It is a joint of the skins below it.
    pub(crate) fn with_root_above(&self, joint: JointId) -> Result<Self> {
        let own = self.skeleton.lineage(joint).map(|it| self.links[it].node).find(|&node| node < self.node_count());
        let top = std::iter::successors(own, |&node| self.tree.nodes[node].parent).last();
        let mut document = self.document.clone();
        let root = document.add_root_above(top.unwrap_or_default())?;
        let mut rooted = Self { warnings: self.warnings.clone(), ..Self::stored(&self.path, document)? };
        if let Some(found) = &self.found {
            let by_node = rooted.joints_by_node();
            let chosen = found.chosen.iter().map(|&(bone, it)| (bone, it.map(|it| by_node[found.stored.1[it].node])));
            rooted = rooted.cleaned(chosen.collect());
        }
        // Only now, so that the skeleton is read just as it is without a root.
        if !self.links.iter().all(|link| !link.in_skin) {
            rooted.document.add_to_skins(root)?;
            rooted.links.iter_mut().filter(|link| link.node == root).for_each(|link| link.in_skin = true);
        }
        Ok(rooted)
    }
}
