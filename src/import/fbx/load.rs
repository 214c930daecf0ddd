//! Calling `ufbx`, within limits.

use ikbake_formats::fbx::SIGNATURE;
use ufbx::{AllocatorOpts, ErrorType, LoadOpts, SceneRoot};

use crate::rig::MOST_JOINTS;
use crate::{Error, Result};

/// The memory that each of ufbx's two allocators may take: a base, and so much for each byte of the file.
/// Ordinary files need under 8 times their size, and ones of well-compressed constant curves far more.
const BASE_MEMORY: usize = 256 << 20;
const MEMORY_PER_BYTE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reading,
    /// Adding takes, which needs the ids of the file's objects.
    Writing,
}

pub(crate) fn load(file: &[u8], purpose: Purpose) -> Result<SceneRoot> {
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file);
    if !file.starts_with(SIGNATURE) && !is_whole_text(file) {
        return Err(Error::new("this FBX file is cut short; download or export it again"));
    }
    let memory_limit = file.len().saturating_mul(MEMORY_PER_BYTE).saturating_add(BASE_MEMORY);
    let allocator = || AllocatorOpts { memory_limit, ..Default::default() };
    let options = LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: allocator(),
        result_allocator: allocator(),
        node_depth_limit: MOST_JOINTS as u32,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        // The other conversions leave a scale of 0.01 on the top nodes.
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        // FBX has three ways to inherit scale, and glTF has one.
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        clean_skin_weights: true,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        retain_dom: purpose == Purpose::Writing,
        ..Default::default()
    };
    ufbx::load_memory(file, options).map_err(|error| {
        Error::new(match error.type_ {
            ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
                format!("this FBX file unpacks to over {} MiB; export it in parts", memory_limit >> 20)
            }
            _ => format!("this FBX file is damaged or cut short ({}); download or export it again", error.description),
        })
    })
}

/// Whether ASCII FBX reaches its connections and closes every brace. ufbx takes the end of the file for a brace.
fn is_whole_text(text: &[u8]) -> bool {
    let (mut depth, mut rest) = (0isize, text);
    while let Some(at) = rest.iter().position(|byte| b"{}\";".contains(byte)) {
        let found = rest[at];
        rest = &rest[at + 1..];
        match found {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {
                let closing = if found == b';' { b'\n' } else { b'"' };
                rest = memchr::memchr(closing, rest).map_or(&[], |end| &rest[end + 1..]);
            }
        }
    }
    depth <= 0 && memchr::memmem::find(text, b"Connections:").is_some()
}
