//! Baked animations as the takes of a binary FBX file: the character's own if it has one, or else a new one.
//!
//! Either way, each node that the file lacks becomes a model, and each animation becomes a take.

mod curves;
mod earlier;
mod models;
mod objects;
#[cfg(feature = "fbx")]
mod original;
mod scene;
mod space;
mod take;

use ikbake_formats::fbx::{Fbx, TICKS_PER_SECOND};
use nalgebra::Vector3;

pub(crate) use self::earlier::list_own_fbx;
use self::objects::Objects;
use self::space::Space;
use super::baked::{Baked, ConvertedFile, check_finite};
use super::{Animation, Stage};
use crate::{Result, parallel};

/// How many takes are sampled before they are stored, which bounds the memory for their keys.
const TAKES_AT_ONCE: usize = 64;

/// What becomes of the takes that an FBX character comes with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OwnTakes {
    /// They stay, apart from earlier bakes of the same clips.
    Kept,
    /// They go, as suits a file for one clip.
    Dropped,
}

/// The object that a glTF node is in the file.
#[derive(Clone)]
struct Model {
    id: i64,
    space: Space,
    is_bone: bool,
    /// Its `Lcl Translation` where no take keys that.
    translation: Vector3<f64>,
    /// For each morph target, the id of its channel, and the channel's weight at which it shows in full.
    targets: Vec<(i64, f64)>,
}

/// A file to add takes to.
struct Base {
    file: Fbx,
    /// From the file's world to glTF's.
    world: Space,
    ticks_per_second: i64,
    /// By node, for the first nodes. ufbx makes up some, which have no model.
    models: Vec<Option<Model>>,
}

impl Base {
    fn empty(rate: f32) -> Self {
        let world = Space::with_unit(scene::METRES_PER_UNIT);
        Self { file: scene::empty(rate), world, ticks_per_second: TICKS_PER_SECOND, models: Vec::new() }
    }
}

impl Stage {
    /// Writes animations as the takes of a binary FBX file.
    ///
    /// If the stage is a binary FBX character of version 7, that is its own file. Otherwise it holds only the skeleton.
    pub(crate) fn finish_fbx(&self, animations: Vec<Animation>, own_takes: OwnTakes) -> Result<ConvertedFile> {
        let baked = match own_takes {
            OwnTakes::Kept => Baked::new(self, animations)?,
            OwnTakes::Dropped => Baked::new(&self.clone().cleared(), animations)?,
        };
        #[cfg(feature = "fbx")]
        let original = self.document.fbx.as_ref().map(|file| original::open(file, &baked, own_takes)).transpose()?;
        #[cfg(not(feature = "fbx"))]
        let original = None;
        let rate = baked.takes.first().map_or(30.0, |take| take.timing.rate());
        let mut base = original.flatten().unwrap_or_else(|| Base::empty(rate));

        let mut objects = Objects::after(&base.file);
        models::complete(&mut base, &baked, &mut objects);
        let keyed = take::keyed_nodes(&base, &baked);
        for takes in baked.takes.chunks(TAKES_AT_ONCE) {
            let curves = parallel::all(takes.len(), |index| curves::sample(&base, &baked, &keyed, &takes[index]));
            for (take, curves) in takes.iter().zip(curves) {
                check_finite(curves.iter().flat_map(|curves| curves.components.iter().flatten()), take)?;
                take::add(&mut base, &mut objects, take, curves);
            }
        }
        base.file.mark();
        Ok(ConvertedFile { names: baked.into_names(), bytes: objects.into_bytes(base.file)? })
    }
}
