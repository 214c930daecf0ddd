//! A rigged character's file, and the skeleton in it.

mod bind;
mod clean;
mod root;
mod stand;
mod stored;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ikbake_formats::Kind;
use nalgebra::Matrix4;

use self::clean::Cleaned;
pub(crate) use self::clean::StoredNode;
use super::{MmdModel, TextRig};
use crate::document::{Builder, Document, MeshPart, NodeTree, Terms};
use crate::files::known;
use crate::math::{Placed, Transform, Vec3, reflected, transform};
use crate::names::stem_of;
use crate::rig::{FARTHEST, Joint, JointId, Rig, SkinVertex};
use crate::{Access, Error, Files, Result, Warning};

/// How a joint of a character's skeleton relates to its node.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct NodeLink {
    /// The node's index in the file. A helper, which is a hidden joint, has a number past the file's last node.
    pub node: usize,
    /// Whether a skin in the default scene lists it as a joint.
    pub in_skin: bool,
    /// Whether it holds a mesh.
    pub has_mesh: bool,
    /// The scale that its ancestors add up to, along its parent's axes. It is negative where they mirror.
    pub parent_scale: Vec3,
}

/// A character: its file, kept whole, and all its nodes as a rig.
///
/// The rig is in the file's own world space and units. Node scales are folded into its offsets. If there is a body in
/// it, the rig is clean: each joint hangs from what it moves with, and rests in the best pose that the file offers.
///
/// ```
/// let bytes = std::fs::read("samples/characters/chibi.glb").unwrap();
/// let hero = ikbake::Character::from_bytes(bytes, "hero.glb", ikbake::Files::default())?;
/// assert!(hero.has_mesh() && hero.skeleton().joints().len() > 15);
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Character {
    path: PathBuf,
    document: Document,
    tree: NodeTree,
    skeleton: Rig,
    links: Vec<NodeLink>,
    model: Option<MmdModel>,
    is_rig_text: bool,
    warnings: Vec<Warning>,
    /// `None` while the skeleton is as the file has it, unread.
    found: Option<Arc<Cleaned>>,
    /// Whether the nodes' pose is the one to rest in, whatever it is like.
    keeps_pose: bool,
    /// Whether its clips are being read, so that they must be written back as they are.
    is_source: bool,
}

impl Character {
    /// Opens a glTF, GLB, VRM, FBX, PMX, PMD or `.rig` file, or the largest in a zip.
    pub fn open(path: impl AsRef<Path>, access: Access) -> Result<Self> {
        Self::open_in(access.into(), path.as_ref())
    }

    /// The same for a path among some `files`.
    pub fn open_in(files: Files, path: &Path) -> Result<Self> {
        let path = &known::main_file(&files, path, "a character", known::CHARACTERS)?;
        let (kind, bytes) = known::read_known(&files, path, "a character")?;
        Self::read(kind, bytes, path, files)
    }

    /// Reads a file that is in memory. Its buffers and textures come from `files`, starting at the folder of its `name`.
    pub fn from_bytes(bytes: Vec<u8>, name: impl AsRef<Path>, files: impl Into<Files>) -> Result<Self> {
        Self::read(known::recognise(&bytes, name.as_ref(), "a character")?, bytes, name.as_ref(), files.into())
    }

    pub(super) fn read(kind: Kind, bytes: Vec<u8>, path: &Path, files: Files) -> Result<Self> {
        let character = match kind {
            Kind::Glb | Kind::Json => {
                Document::parse(bytes, path, files).and_then(|document| Self::new(path, document))
            }
            Kind::Fbx => Self::from_fbx(bytes, path, files),
            Kind::Pmx | Kind::Pmd => MmdModel::read(kind, &bytes, path, files).and_then(Self::of_model),
            Kind::Rig => TextRig::read(&bytes).and_then(|rig| Self::of_rig_text(&rig, path)),
            _ => Err(Error::unrelated("it holds motion, not a character")),
        };
        character.map_err(|error| error.in_file(path))
    }

    #[cfg(feature = "fbx")]
    fn from_fbx(bytes: Vec<u8>, path: &Path, files: Files) -> Result<Self> {
        let (document, warnings) = super::fbx::read(bytes, path, files)?;
        Ok(Self { warnings, ..Self::new(path, document)? })
    }

    #[cfg(not(feature = "fbx"))]
    fn from_fbx(_: Vec<u8>, _: &Path, _: Files) -> Result<Self> {
        Err(Error::new("this is an FBX file, and ikbake was built without its `fbx` feature"))
    }

    /// A mannequin whose node N is bone N. Its last node, `root`, carries it, since bone 0 can only turn on its hinge.
    pub fn of_rig_text(rig: &TextRig, path: &Path) -> Result<Self> {
        let (rig, mut builder) = (rig.rig(), Builder::with_skeleton(rig.rig()));
        crate::mannequin::dress_linkage(&mut builder, rig);
        let character = Self::stored(path, builder.finish())?;
        let character = character.with_root_above(character.joints_by_node()[0])?;
        let limits: Vec<_> =
            character.joints_by_node().into_iter().zip(rig.joints()).map(|(joint, own)| (joint, own.limit)).collect();
        Ok(Self { skeleton: character.skeleton.with_limits(&limits), is_rig_text: true, ..character })
    }

    pub(crate) fn of_model(model: MmdModel) -> Result<Self> {
        let (document, missing) = model.document()?;
        let mut character = Self::stored(model.path(), document.clone())?;
        let role_of = |link: &NodeLink| model.rig().joints().get(link.node)?.role;
        let roles = character.links.iter().enumerate().filter_map(|(joint, link)| Some((role_of(link)?, joint)));
        character.skeleton = character.skeleton.with_roles(roles);
        Ok(Self { warnings: [model.warnings(), missing].concat(), model: Some(model), ..character })
    }

    pub(crate) fn new(path: &Path, document: Document) -> Result<Self> {
        Ok(Self::stored(path, document)?.cleaned(Vec::new()))
    }

    /// A character that is not read yet, and will rest as its nodes do.
    pub(super) fn in_given_pose(path: &Path, document: Document) -> Result<Self> {
        Ok(Self { keeps_pose: true, ..Self::stored(path, document)? })
    }

    fn stored(path: &Path, document: Document) -> Result<Self> {
        let mut tree = document.node_tree()?;
        if tree.nodes.is_empty() {
            return Err(Error::unrelated("it has no nodes, so there is nothing to animate"));
        }
        let (shown, mut in_skin) = (document.shown_nodes(&tree)?, vec![false; tree.nodes.len()]);
        document.skin_joints(tree.nodes.len())?.into_iter().flatten().for_each(|joint| in_skin[joint] = shown[joint]);
        even_out_shared_scales(&mut tree, &in_skin);

        let (mut joint_of, world) = (vec![0; tree.nodes.len()], tree.world_matrices());
        let mut frames = Vec::<(Transform, bool)>::new();
        let (mut joints, mut links, mut scales) = (Vec::new(), Vec::new(), Vec::<Vec3>::new());
        for &index in &tree.order {
            let node = &tree.nodes[index];
            let parent = node.parent.map(|parent| joint_of[parent]);
            let parent_scale = parent.map_or(Vec3::repeat(1.0), |parent| scales[parent]);
            let axes = nalgebra::Matrix3::from_diagonal(&parent_scale) * node.rotation.to_rotation_matrix();
            scales.push(Vec3::from_fn(|axis, _| {
                axes.column(axis).norm().copysign(parent_scale[axis]) * node.scale[axis]
            }));
            let mut rest =
                transform(node.translation.component_mul(&parent_scale), reflected(node.rotation, parent_scale));
            // An uneven scale skews the frames that are turned below it, so only their matrices say where they are.
            let (frame, is_skewed) = parent.map_or((Transform::identity(), false), |parent| frames[parent]);
            if is_skewed {
                rest.translation.vector = frame.localize(world[index].column(3).xyz());
            }
            frames.push((frame * rest, is_skewed || is_uneven(parent_scale)));
            joint_of[index] = joints.len();
            joints.push(Joint::new(node.name.clone().unwrap_or_default(), parent, rest));
            links.push(NodeLink { node: index, in_skin: in_skin[index], has_mesh: node.mesh.is_some(), parent_scale });
        }
        for (bone, node) in document.declared_bones() {
            let joint = joint_of
                .get(node)
                .ok_or_else(|| Error::new(format!("its VRM bone {bone} is node {node}, which it lacks")))?;
            joints[*joint].role = Some(bone);
        }
        let name = stem_of(path);
        let skeleton = Rig::tree(name, joints)?;
        let (path, (model, is_rig_text, warnings, found, keeps_pose, is_source)) = (path.into(), Default::default());
        Ok(Self { path, skeleton, document, tree, links, model, is_rig_text, warnings, found, keeps_pose, is_source })
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every node as a joint, in its rest pose. Only the bones that a VRM declares or an MMD model names have roles.
    pub fn skeleton(&self) -> &Rig {
        &self.skeleton
    }

    /// The node behind each joint of the skeleton.
    pub fn links(&self) -> &[NodeLink] {
        &self.links
    }

    /// How many nodes its file has.
    pub(crate) fn node_count(&self) -> usize {
        self.tree.nodes.len()
    }

    pub(crate) fn joints_by_node(&self) -> Vec<JointId> {
        let mut joint_of = vec![0; self.links.len()];
        self.links.iter().enumerate().for_each(|(joint, link)| joint_of[link.node] = joint);
        joint_of
    }

    /// Whether its file has animations of its own.
    pub fn has_animations(&self) -> bool {
        !self.document().json.list("animations").is_empty()
    }

    /// Whether any of its nodes holds a mesh.
    pub fn has_mesh(&self) -> bool {
        self.links.iter().any(|link| link.has_mesh)
    }

    /// The MMD model that it was made from, whose rig's joints are its first nodes.
    pub fn model(&self) -> Option<&MmdModel> {
        self.model.as_ref()
    }

    /// What was odd about the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Whether it was made from a `.rig` file.
    pub fn is_rig_text(&self) -> bool {
        self.is_rig_text
    }

    /// Whether it was converted from an FBX file.
    pub fn is_fbx(&self) -> bool {
        self.document.fbx.is_some()
    }

    /// Whether it is a VRM avatar.
    pub fn is_vrm(&self) -> bool {
        self.document.json.extension("VRM").or_else(|| self.document.json.extension("VRMC_vrm")).is_some()
    }

    /// Who made a VRM avatar, and what they allow.
    pub fn terms(&self) -> Option<Terms> {
        self.document.terms()
    }

    /// Whether its format promises that it rests in a T-pose, as VRM and VRM Animation do.
    pub fn rests_in_t_pose(&self) -> bool {
        self.is_vrm() || self.is_vrm_animation()
    }

    /// Whether it is the skeleton of a VRM Animation.
    pub fn is_vrm_animation(&self) -> bool {
        self.document.json.extension("VRMC_vrm_animation").is_some()
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    /// The vertices of its meshes at rest. Meshes in a compressed form that cannot be read are left out.
    pub fn skin(&self) -> Result<Vec<SkinVertex>> {
        if let Some(found) = &self.found {
            return Ok(found.skin.clone());
        }
        let parts = self.document.parts_at_rest(&self.tree).map_err(|error| error.in_file(&self.path))?;
        Ok(self.skin_of(&parts, &self.tree.world_matrices()))
    }

    /// The vertices of some of its parts, given each node's world matrix.
    fn skin_of(&self, parts: &[MeshPart], world: &[Matrix4<f32>]) -> Vec<SkinVertex> {
        let (joint_of, mut vertices) = (self.joints_by_node(), Vec::new());
        for part in parts {
            vertices.extend(part.posed(world).zip(&part.influences).map(|(position, influence)| SkinVertex {
                position,
                joints: influence.slots.map(|slot| joint_of[part.palette[usize::from(slot)].node] as u32),
                weights: influence.weights,
            }));
        }
        vertices.retain(|vertex| vertex.position.iter().all(|value| value.abs() < FARTHEST));
        vertices
    }
}

fn is_uneven(scale: Vec3) -> bool {
    scale.amin() < 0.995 * scale.amax()
}

/// A rig cannot be squashed along one axis. Where the whole skeleton is, solving without the
/// squash is exact: what stays still or level below that node stays so above it.
fn even_out_shared_scales(tree: &mut NodeTree, in_skin: &[bool]) {
    let mut joints_below: Vec<_> = in_skin.iter().map(|&joint| usize::from(joint)).collect();
    let total: usize = joints_below.iter().sum();
    for &index in tree.order.iter().rev() {
        let node = &mut tree.nodes[index];
        // The top joint of a skin may be the hips, which turn.
        if total > 0 && joints_below[index] == total && !in_skin[index] && node.scale.amin() < 0.999 * node.scale.amax()
        {
            node.scale = node.scale.map(f32::signum) * node.scale.product().abs().cbrt();
        }
        if let Some(parent) = node.parent {
            joints_below[parent] += joints_below[index];
        }
    }
}
