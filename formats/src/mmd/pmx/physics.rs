//! The rigid bodies, joints and soft bodies of a PMX model.

use binrw::{BinRead, BinWrite};

use super::layout::{Layout, Names};
use crate::mmd::Index;
use crate::mmd::index::unsigned;
use crate::mmd::section::{inner_count, list, raw, write_list};

/// A collision shape tied to a bone.
#[derive(BinRead, BinWrite, Debug, Clone, Default, PartialEq)]
#[br(import(layout: Layout))]
pub struct RigidBody {
    /// The name.
    #[br(args(layout))]
    pub names: Names,
    /// The bone that it follows or drives.
    #[br(args(layout.bone))]
    pub bone: Index,
    /// Its shape and dynamics.
    pub body: Body,
}

/// The shape and dynamics of a rigid body, laid out alike in PMX and PMD.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, Default, PartialEq)]
pub struct Body {
    /// The collision group, from 0 to 15.
    pub group: u8,
    /// A bit for each group that it collides with.
    pub mask: u16,
    /// 0 is a sphere, 1 a box and 2 a capsule.
    pub shape: u8,
    /// The radius; the half extents; or the radius and height.
    pub size: [f32; 3],
    /// The centre: in model space in PMX, and from the bone in PMD.
    pub position: [f32; 3],
    /// Euler angles in radians.
    pub rotation: [f32; 3],
    /// The mass.
    pub mass: f32,
    /// The damping of movement.
    pub linear_damping: f32,
    /// The damping of spin.
    pub angular_damping: f32,
    /// The bounciness.
    pub restitution: f32,
    /// The friction.
    pub friction: f32,
    /// 0 follows the bone, 1 is simulated, and 2 is simulated at the bone's position.
    pub mode: u8,
}

impl Body {
    /// The shape whose size is one radius.
    pub const SPHERE: u8 = 0;
    /// The shape whose size is three half extents.
    pub const BOX: u8 = 1;
    /// The mode of a body that is not simulated.
    pub const FOLLOWS_BONE: u8 = 0;
    /// The mode of a simulated body that turns its bone, and does not move it.
    pub const TURNS_BONE: u8 = 2;
}

/// A constraint between two rigid bodies.
#[derive(BinRead, BinWrite, Debug, Clone, Default, PartialEq)]
#[br(import(layout: Layout))]
pub struct Joint {
    /// The name.
    #[br(args(layout))]
    pub names: Names,
    /// 0 is a spring with six degrees of freedom, the only kind in 2.0.
    pub kind: u8,
    /// The rigid bodies.
    #[br(args(layout.body))]
    pub bodies: [Index; 2],
    /// Its frame and limits.
    pub spring: Spring,
}

/// The frame and limits of a joint, laid out alike in PMX and PMD.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, Default, PartialEq)]
pub struct Spring {
    /// The pivot, in model space.
    pub position: [f32; 3],
    /// Euler angles in radians.
    pub rotation: [f32; 3],
    /// The least and the greatest translation.
    pub translation_limits: [[f32; 3]; 2],
    /// The least and the greatest angles.
    pub rotation_limits: [[f32; 3]; 2],
    /// The stiffness along each axis.
    pub translation_stiffness: [f32; 3],
    /// The stiffness about each axis.
    pub rotation_stiffness: [f32; 3],
}

/// A material's triangles, simulated as cloth or rope.
#[derive(BinRead, BinWrite, Debug, Clone, PartialEq)]
#[br(import(layout: Layout))]
pub struct SoftBody {
    /// The name.
    #[br(args(layout))]
    pub names: Names,
    /// 0 is a mesh and 1 a rope.
    pub shape: u8,
    /// The material.
    #[br(args(layout.material))]
    pub material: Index,
    /// The simulation's settings, as stored.
    #[br(parse_with = raw)]
    pub settings: [u8; 124],
    /// The vertices tied to rigid bodies.
    #[br(parse_with = list, args(3, (layout,)))]
    #[bw(write_with = write_list)]
    pub anchors: Vec<Anchor>,
    /// The vertices that are not simulated.
    #[br(parse_with = pins, args(layout.vertex))]
    #[bw(write_with = write_list)]
    pub pins: Vec<u32>,
}

/// A soft body's vertex that is tied to a rigid body.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq, Eq)]
#[br(import(layout: Layout))]
pub struct Anchor {
    /// The rigid body.
    #[br(args(layout.body))]
    pub body: Index,
    /// The vertex.
    #[br(parse_with = unsigned, args(layout.vertex))]
    pub vertex: u32,
    /// Nonzero for near mode.
    pub near: u8,
}

#[binrw::parser(reader, endian)]
fn pins(width: u8) -> binrw::BinResult<Vec<u32>> {
    (0..inner_count(reader, endian, (width.into(),))?).map(|_| unsigned(reader, endian, (width,))).collect()
}
