//! VMD, a motion: keys by bone name, with no skeleton.

use std::collections::HashMap;
use std::hash::Hash;

use binrw::{BinRead, BinWrite, binrw};
use rayon::prelude::*;

use super::name::{Name, before_nul};
use super::section::{Counted, Sections, list, raw, write_list};
use crate::record::append;
use crate::{Error, Result};

pub(crate) const SIGNATURE: &[u8] = b"Vocaloid Motion Data ";

/// Which header a file has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Version {
    /// `Vocaloid Motion Data file`, with a 10-byte model name and shorter camera keys.
    Old,
    /// `Vocaloid Motion Data 0002`.
    #[default]
    Current,
}

impl Version {
    /// The end of the signature, and the width of the model name.
    fn header(self) -> (&'static [u8], usize) {
        match self {
            Self::Old => (b"file", 10),
            Self::Current => (b"0002", 20),
        }
    }
}

/// A whole motion. Keys are in file order: unsorted, and sometimes repeated.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vmd {
    /// The header.
    pub version: Version,
    /// The model that the motion was made on.
    pub model: Name<20>,
    /// Bone keys.
    pub bones: Vec<BoneKey>,
    /// Morph keys.
    pub morphs: Vec<MorphKey>,
    /// Camera keys.
    pub cameras: Vec<CameraKey>,
    /// Light keys.
    pub lights: Vec<LightKey>,
    /// Self-shadow keys.
    pub shadows: Vec<ShadowKey>,
    /// Visibility and IK switches.
    pub displays: Vec<DisplayKey>,
}

/// A bone's pose at one frame.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct BoneKey {
    /// The bone.
    pub name: Name<15>,
    /// The frame, from 0.
    pub frame: u32,
    /// The offset from the rest position, in the parent's frame.
    pub translation: [f32; 3],
    /// The local rotation, only roughly of unit length.
    pub rotation: [f32; 4],
    /// How the previous key eases into this one.
    pub curves: Curves,
}

/// The inner control points of a cubic Bezier from (0, 0) to (127, 127).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bezier {
    /// The first point's time.
    pub x1: u8,
    /// The first point's value.
    pub y1: u8,
    /// The second point's time.
    pub x2: u8,
    /// The second point's value.
    pub y2: u8,
}

impl Bezier {
    /// The coordinate that stands for 1.
    pub const ONE: u8 = 127;
    /// MMD's default, a straight line.
    pub const LINEAR: Self = Self { x1: 20, y1: 20, x2: 107, y2: 107 };

    /// Whether the value equals the time throughout.
    pub fn is_linear(self) -> bool {
        self.x1 == self.y1 && self.x2 == self.y2
    }
}

/// The curve block of a bone key, as stored.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq, Eq)]
pub struct Curves(#[br(parse_with = raw)] pub [u8; 64]);

impl Curves {
    /// Lays out the curves of X, Y, Z and rotation as MMD does, with physics on.
    pub fn new(channels: [Bezier; 4]) -> Self {
        let table = [channels.map(|c| c.x1), channels.map(|c| c.y1), channels.map(|c| c.x2), channels.map(|c| c.y2)];
        let mut block = [0; 64];
        for (shift, row) in block.chunks_exact_mut(16).enumerate() {
            row[..16 - shift].copy_from_slice(&table.as_flattened()[shift..]);
        }
        block[2..4].fill(0);
        Self(block)
    }

    /// The curves of translation X, Y and Z, and of rotation.
    ///
    /// Each comes from its own row. The first row seems to hold all four, but the physics switch
    /// overwrites part of it.
    pub fn channels(&self) -> [Bezier; 4] {
        std::array::from_fn(|channel| {
            let [x1, y1, x2, y2] = [0, 4, 8, 12].map(|at| self.0[16 * channel + at].min(Bezier::ONE));
            Bezier { x1, y1, x2, y2 }
        })
    }

    /// Whether the key turns off the bone's physics.
    pub fn physics_off(&self) -> bool {
        self.0[2..4] == [0x63, 0x0f]
    }
}

impl Default for Curves {
    fn default() -> Self {
        Self::new([Bezier::LINEAR; 4])
    }
}

/// A morph's weight at one frame. Weights blend linearly.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct MorphKey {
    /// The morph.
    pub name: Name<15>,
    /// The frame, from 0.
    pub frame: u32,
    /// The weight, usually from 0 to 1.
    pub weight: f32,
}

/// The camera at one frame.
#[binrw]
#[br(import(version: Version))]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CameraKey {
    /// The frame, from 0.
    pub frame: u32,
    /// The signed distance from the target.
    pub distance: f32,
    /// The point looked at.
    pub target: [f32; 3],
    /// Euler angles in radians.
    pub rotation: [f32; 3],
    /// The first curve, which is the only one in an old file.
    pub curve: [u8; 4],
    /// The rest of the key, present exactly in [`Version::Current`].
    #[br(if(version == Version::Current))]
    pub lens: Option<Lens>,
}

/// The part of a camera key that old files lack.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct Lens {
    /// The other five curves.
    pub curves: [[u8; 4]; 5],
    /// The field of view in degrees.
    pub field_of_view: u32,
    /// Zero for perspective.
    pub projection: u8,
}

/// The light at one frame.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct LightKey {
    /// The frame, from 0.
    pub frame: u32,
    /// Red, green and blue.
    pub colour: [f32; 3],
    /// The way that it shines.
    pub direction: [f32; 3],
}

/// The self-shadow settings at one frame.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct ShadowKey {
    /// The frame, from 0.
    pub frame: u32,
    /// Zero for none.
    pub mode: u8,
    /// The range, as stored.
    pub distance: f32,
}

/// The switches that hold from one frame on.
#[derive(BinRead, BinWrite, Debug, Clone, PartialEq)]
pub struct DisplayKey {
    /// The frame, from 0.
    pub frame: u32,
    /// Whether the model is shown.
    #[br(map = |byte: u8| byte != 0)]
    #[bw(map = |&on| u8::from(on))]
    pub visible: bool,
    /// The IK bones that the key sets.
    #[br(parse_with = list, args(21, ()))]
    #[bw(write_with = write_list)]
    pub ik: Vec<IkSwitch>,
}

/// Whether one IK bone is solved.
#[derive(BinRead, BinWrite, Debug, Clone, Copy, PartialEq)]
pub struct IkSwitch {
    /// The goal bone.
    pub name: Name<20>,
    /// Whether its chain is solved.
    #[br(map = |byte: u8| byte != 0)]
    #[bw(map = |&on| u8::from(on))]
    pub enabled: bool,
}

impl Vmd {
    /// Reads a file. If it ends between sections, the rest are empty.
    pub fn read(file: &[u8]) -> Result<Self> {
        let mut file = Sections::new(file);
        let ending = before_nul(file.bytes("the header", 30)?).strip_prefix(SIGNATURE);
        let version = [Version::Current, Version::Old]
            .into_iter()
            .find(|version| ending.is_some_and(|ending| ending.starts_with(version.header().0)))
            .ok_or_else(|| Error::at_byte(0, "the header is not that of a VMD motion"))?;
        Ok(Self {
            version,
            model: Name::from_bytes(file.bytes("the model name", version.header().1)?),
            bones: file.optional("bone key", 111, ())?.records,
            morphs: file.optional("morph key", 23, ())?.records,
            cameras: file.optional("camera key", if version == Version::Old { 36 } else { 61 }, (version,))?.records,
            lights: file.optional("light key", 28, ())?.records,
            shadows: file.optional("shadow key", 9, ())?.records,
            displays: file.optional("display key", 9, ())?.records,
        })
    }

    /// Writes a file with all six sections.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        if self.cameras.iter().any(|key| key.lens.is_some() != (self.version == Version::Current)) {
            return Err(Error::new("camera keys must have a lens with the current header, and none with the old"));
        }
        let (ending, name_width) = self.version.header();
        let mut bytes = [SIGNATURE, ending, &[0; 5], self.model.bytes()].concat();
        bytes.resize(30 + name_width, 0);
        append(&mut bytes, &(Counted(&self.bones), Counted(&self.morphs), Counted(&self.cameras)))?;
        append(&mut bytes, &(Counted(&self.lights), Counted(&self.shadows), Counted(&self.displays)))?;
        Ok(bytes)
    }

    /// The keys of each bone name, in order of frame. No track is empty, and of two keys on one
    /// frame the later in the file is kept.
    pub fn bone_tracks(&self) -> Vec<Vec<&BoneKey>> {
        tracks(&self.bones, |key| key.name, |key| key.frame)
    }

    /// The keys of each morph name, arranged as in [`Vmd::bone_tracks`].
    pub fn morph_tracks(&self) -> Vec<Vec<&MorphKey>> {
        tracks(&self.morphs, |key| key.name, |key| key.frame)
    }

    /// The display keys, arranged as one of [`Vmd::bone_tracks`].
    pub fn display_track(&self) -> Vec<&DisplayKey> {
        tracks(&self.displays, |_| (), |key| key.frame).pop().unwrap_or_default()
    }

    /// The camera keys, arranged as one of [`Vmd::bone_tracks`].
    pub fn camera_track(&self) -> Vec<&CameraKey> {
        tracks(&self.cameras, |_| (), |key| key.frame).pop().unwrap_or_default()
    }

    /// The frame of the last bone, morph or display key, where the model's clip ends.
    pub fn last_frame(&self) -> Option<u32> {
        let frames = self.bones.iter().map(|key| key.frame).chain(self.morphs.iter().map(|key| key.frame));
        frames.chain(self.displays.iter().map(|key| key.frame)).max()
    }
}

/// Groups keys by name, in order of first appearance.
fn tracks<K: Sync, N: Hash + Eq>(keys: &[K], name: impl Fn(&K) -> N, frame: impl Fn(&K) -> u32 + Sync) -> Vec<Vec<&K>> {
    let (mut slots, mut tracks) = (HashMap::new(), Vec::<Vec<&K>>::new());
    for run in keys.chunk_by(|a, b| name(a) == name(b)) {
        let slot = *slots.entry(name(&run[0])).or_insert(tracks.len());
        tracks.resize_with(slots.len(), Vec::new);
        tracks[slot].extend(run);
    }
    tracks.par_iter_mut().for_each(|track| {
        // Reversed, the later record leads its ties and survives.
        track.reverse();
        track.sort_by_key(|key| frame(key));
        track.dedup_by_key(|key| frame(key));
    });
    tracks
}
