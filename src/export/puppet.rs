//! How the joints of a rig drive the nodes of a glTF.

mod nodes;

use std::sync::Arc;

use self::nodes::FileNodes;
use super::face::Face;
use crate::Result;
use crate::import::{Character, Source};
use crate::math::{Frames, Wide};
use crate::math::{Lanes, Placed, Quat, Transform, Vec3, reflected, splat};
use crate::profile::MorphMap;
use crate::rig::{JointId, Rig, STANDARD_LEG};

/// One node, and the joint that moves it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Binding {
    pub node: usize,
    pub joint: JointId,
    /// The joint whose frame is that of the node's parent.
    pub parent: Option<JointId>,
    /// The binding of the node's parent, which comes earlier.
    pub above: Option<usize>,
    /// The longest run of bones that hangs from it, which is how far an error in its angle can carry.
    pub reach: f32,
    /// Whether it gets a rotation key even in clips that leave it alone, so that no pose is left over
    /// from the clip played before.
    pub always_keyed: bool,
    /// Whether helper joints lie between it and its parent, so that it can move without being driven itself.
    pub indirect: bool,
    /// The node's translation at rest, before scale.
    pub rest_offset: Vec3,
    pub frame: NodeFrame,
}

/// How a node's own frame differs from its joint's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum NodeFrame {
    /// The node's axes are the joint's, and its parent's those of the joint's parent, with these rotations undone.
    Unturned { joint: Quat, parent: Quat },
    /// The node has the joint's axes, below ancestors that add up to this scale.
    Scaled(Vec3),
}

impl Binding {
    /// The node's rotation, given the world transforms of the rig.
    #[inline(always)]
    pub fn rotation<T: Lanes>(&self, world: &[Transform<T>]) -> Quat<T> {
        let own = world[self.joint].rotation;
        let local = self.parent.map_or(own, |parent| world[parent].rotation.inverse() * own);
        match self.frame {
            NodeFrame::Unturned { joint, parent } => {
                splat::<Quat<T>>(parent) * local * splat::<Quat<T>>(joint.inverse())
            }
            NodeFrame::Scaled(scale) if scale.min() < 0.0 => reflected(local, scale),
            NodeFrame::Scaled(_) => local,
        }
    }

    /// The node's translation before scale, given the world transforms of the rig.
    #[inline(always)]
    pub fn offset<T: Lanes>(&self, world: &[Transform<T>]) -> Vec3<T> {
        let own = world[self.joint].position();
        let local = self.parent.map_or(own, |parent| world[parent].localize(own));
        match self.frame {
            NodeFrame::Unturned { parent, .. } => splat::<Quat<T>>(parent) * local,
            NodeFrame::Scaled(_) => local,
        }
    }

    /// What the node's translation is multiplied by on its way to the world.
    pub fn parent_scale(&self) -> Vec3 {
        match self.frame {
            NodeFrame::Unturned { .. } => Vec3::repeat(1.0),
            NodeFrame::Scaled(scale) => scale,
        }
    }
}

/// The nodes that a rig drives in one document.
#[derive(Debug, Clone, PartialEq)]
pub struct Puppet {
    /// Parents first.
    pub(crate) bindings: Vec<Binding>,
    /// The rig's size beside a figure with a standard leg.
    pub(crate) size: f32,
    pub(super) face: Face,
    /// For a character whose nodes are not linked as its joints are: what keys them instead of the bindings.
    pub(super) nodes: Option<Arc<FileNodes>>,
}

impl Puppet {
    /// For a document whose first nodes are the rig's shown joints, in order and at their [`Rig::shown_rest`].
    pub fn for_rig(rig: &Rig) -> Self {
        let nodes = rig.shown_joints().enumerate().map(|(node, (joint, parent))| {
            let rest = |joint: JointId| rig.shown_rest(joint).rotation.inverse() * rig.rest_world()[joint].rotation;
            let frame = NodeFrame::Unturned { joint: rest(joint), parent: parent.map_or(Quat::identity(), rest) };
            (node, joint, parent, frame, None)
        });
        Self::new(rig, nodes)
    }

    /// For one of a source's own rigs, on the stage from [`Stage::for_source`](super::Stage::for_source).
    pub fn for_source(source: &Source, rig: usize) -> Result<Self> {
        let face = source.model().map(|model| model.document().map(|(document, _)| Face::of(document)));
        Ok(Self { face: face.transpose()?.unwrap_or_default(), ..Self::for_rig(&source.rigs()[rig]) })
    }

    /// For a character's own nodes. `origins` has, for each joint of `rig`, the joint of the
    /// character's skeleton that it stands for, if any.
    pub fn for_character(character: &Character, rig: &Rig, origins: &[Option<JointId>]) -> Self {
        let face = Face::of(character.document());
        let reaches = reaches(character.skeleton());
        let nodes = origins.iter().enumerate().filter_map(|(joint, &origin)| {
            let link = character.links()[origin?];
            Some((
                link.node,
                joint,
                rig.joints()[joint].parent,
                NodeFrame::Scaled(link.parent_scale),
                Some(reaches[origin?]),
            ))
        });
        let puppet = Self { face, ..Self::new(rig, nodes) };
        Self { nodes: FileNodes::new(character, rig, origins, puppet.size).map(Arc::new), ..puppet }
    }

    /// The same puppet, with a profile's word on what some morphs drive. If `literal`, the others drive only what has
    /// their very names.
    pub(crate) fn with_morphs(mut self, map: &MorphMap, literal: bool) -> Self {
        self.face.set_overrides(map, literal);
        self
    }

    /// The names of those of a clip's `morphs` that are used, and have nothing to drive here.
    pub(crate) fn lost_morphs<'a>(&self, morphs: &'a [(String, Frames<Wide>)]) -> Vec<&'a str> {
        self.face.lost(morphs)
    }

    /// The same puppet for a clip that only moves its face. One node is keyed, to give the clip its length.
    pub(crate) fn face_alone(&self) -> Self {
        let first = self.bindings.first().map(|first| Binding { always_keyed: false, ..first.clone() });
        Self { face: self.face.clone(), ..Self::of_bindings(Vec::from_iter(first), self.size) }
    }

    /// The binding of a joint, or of the one that carries it if it is a helper at the tip of a chain.
    pub(crate) fn binding_for(&self, joint: JointId) -> Option<usize> {
        self.bindings.iter().rposition(|binding| binding.joint <= joint)
    }

    fn new(rig: &Rig, nodes: impl Iterator<Item = (usize, JointId, Option<JointId>, NodeFrame, Option<f32>)>) -> Self {
        let (own_reaches, mut binding_of) = (reaches(rig), vec![None; rig.joints().len()]);
        let mut bindings = Vec::<Binding>::new();
        for (node, joint, parent, frame, reach) in nodes {
            let (spec, reach) = (&rig.joints()[joint], reach.unwrap_or(own_reaches[joint]));
            let always_keyed = spec.role.is_some_and(|role| !role.is_detail());
            let (above, indirect) = (parent.and_then(|parent| binding_of[parent]), spec.parent != parent);
            let mut binding = Binding {
                node,
                joint,
                parent,
                above,
                reach,
                always_keyed,
                indirect,
                rest_offset: Vec3::zeros(),
                frame,
            };
            binding.rest_offset = binding.offset(rig.rest_world());
            binding_of[joint] = Some(bindings.len());
            bindings.push(binding);
        }
        // A joint shown under another than its own parent adds to that one's reach.
        for index in (0..bindings.len()).rev() {
            if let Binding { above: Some(above), reach, rest_offset, .. } = bindings[index] {
                bindings[above].reach = bindings[above].reach.max(reach + rest_offset.norm());
            }
        }
        Self::of_bindings(bindings, rig.leg_length() / STANDARD_LEG)
    }

    fn of_bindings(bindings: Vec<Binding>, size: f32) -> Self {
        Self { bindings, size, face: Face::default(), nodes: None }
    }
}

fn reaches(rig: &Rig) -> Vec<f32> {
    let mut reaches = vec![0.0f32; rig.joints().len()];
    for (index, joint) in rig.joints().iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            reaches[parent] = reaches[parent].max(reaches[index] + joint.rest.position().norm());
        }
    }
    reaches
}
