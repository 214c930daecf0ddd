//! Recognising a file by its content.

use crate::mmd::{pmd, pmx, vmd, vpd};
use crate::text::{Scanner, decode};
use crate::{bvh, fbx, motn, pose, rig};

/// What a file is, judged from its first bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A Shenmue motion bank. Shenmue II's have the same header; reading one tells them apart.
    Motn,
    /// A MikuMikuDance motion.
    Vmd,
    /// A MikuMikuDance pose.
    Vpd,
    /// A MikuMikuDance model.
    Pmx,
    /// A MikuMikuDance model in the older format.
    Pmd,
    /// A Biovision motion capture take.
    Bvh,
    /// Autodesk FBX, binary or ASCII.
    Fbx,
    /// Rig text.
    Rig,
    /// A pose script.
    Pose,
    /// Binary glTF, VRM or VRM Animation.
    Glb,
    /// A JSON object, which is glTF if it has an `asset`.
    Json,
    /// A format that is known but not read.
    Foreign(Foreign),
}

/// A format that is recognised only to tell the user what it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Foreign {
    /// A Shenmue model (`.MT5`, `.CHRM`, `.MAPM`).
    Mt5,
    /// A Shenmue II model.
    Mt7,
    /// A Shenmue `PAKS`, `PAKF`, `IPAC` or `AFS` archive.
    ShenmueArchive,
    /// A gzip, zip, 7z or RAR archive.
    Compressed,
    /// A Blender project.
    Blend,
    /// COLLADA.
    Collada,
}

const SIGNATURES: &[(&[u8], Kind)] = &[
    (b"glTF", Kind::Glb),
    (vmd::SIGNATURE, Kind::Vmd),
    (pmx::SIGNATURE, Kind::Pmx),
    (pmd::SIGNATURE, Kind::Pmd),
    (b"HRCM", Kind::Foreign(Foreign::Mt5)),
    (b"MDC7", Kind::Foreign(Foreign::Mt7)),
    (b"MDCX", Kind::Foreign(Foreign::Mt7)),
    (b"MDP7", Kind::Foreign(Foreign::Mt7)),
    (b"MDPX", Kind::Foreign(Foreign::Mt7)),
    (b"PAKS", Kind::Foreign(Foreign::ShenmueArchive)),
    (b"PAKF", Kind::Foreign(Foreign::ShenmueArchive)),
    (b"IPAC", Kind::Foreign(Foreign::ShenmueArchive)),
    (b"AFS\0", Kind::Foreign(Foreign::ShenmueArchive)),
    (b"\x1f\x8b", Kind::Foreign(Foreign::Compressed)),
    (b"PK\x03\x04", Kind::Foreign(Foreign::Compressed)),
    (b"7z\xbc\xaf", Kind::Foreign(Foreign::Compressed)),
    (b"Rar!", Kind::Foreign(Foreign::Compressed)),
    (fbx::SIGNATURE, Kind::Fbx),
    (b"; FBX", Kind::Fbx),
    (b"FBXHeaderExtension:", Kind::Fbx),
    (b"BLENDER", Kind::Foreign(Foreign::Blend)),
    (b"{", Kind::Json),
];

/// The opening words of text formats, which match in any case and spacing.
const OPENINGS: &[(&str, Kind)] = &[(bvh::OPENING, Kind::Bvh), (vpd::OPENING, Kind::Vpd)];

impl Kind {
    /// How many bytes [`Kind::of`] looks at.
    pub const HEAD: usize = 1024;

    /// Recognises a file from its first [`Kind::HEAD`] bytes, or all of a shorter one.
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(Self::HEAD)];
        // A bank has no signature, and its first byte is a space.
        if motn::has_header(head) {
            return Some(Self::Motn);
        }
        let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
        if let Some(&(_, kind)) = SIGNATURES.iter().find(|(signature, _)| text.starts_with(signature)) {
            return Some(kind);
        }
        let decoded = decode(head, encoding_rs::UTF_8);
        if let Some(&(_, kind)) = OPENINGS.iter().find(|(opening, _)| Scanner::new(&decoded).accept(opening)) {
            return Some(kind);
        }
        if rig::opens(&decoded) {
            return Some(Self::Rig);
        }
        if pose::opens(&decoded) {
            return Some(Self::Pose);
        }
        let collada = text.starts_with(b"<") && text.windows(8).any(|tag| tag == b"<COLLADA");
        collada.then_some(Self::Foreign(Foreign::Collada))
    }
}
