//! Baking to glTF, and to the FBX and BVH that are converted from it: a file for each character, or for each clip.

use std::path::Path;

use rayon::prelude::*;

use super::bake::{BakedClip, BakedFile, Written};
use super::cast::{Bodiless, Target};
use super::destination::{Destination, Place};
use super::files::{self, Found, Inputs};
use super::overwrite;
use super::sink::{Actor, Form, Sink, Solved};
use crate::document::{Access, Document};
use crate::export::{Animation, Container, Origin, OwnTakes, Stage, Tolerance};
use crate::review::Quality;
use crate::{Error, Result, Warning};

impl Form<'_> {
    /// The document that its animations go into.
    pub(super) fn stage(&self, no_mesh: bool) -> Result<Stage> {
        if let (Self::Own { .. }, Some(character)) = (self, self.character()) {
            return if no_mesh { Stage::skeleton(character) } else { Stage::character(character).map(Stage::cleared) };
        }
        match self {
            Self::Own { source, rig } if no_mesh => Ok(Stage::bare(&source.rigs()[*rig])),
            Self::Own { source, rig } => Stage::for_source(source, *rig),
            Self::Character(Target { character, .. }) | Self::Bodiless(Bodiless { character, .. }) => {
                if no_mesh {
                    Stage::skeleton(character)
                } else {
                    Stage::character(character)
                }
            }
        }
    }
}

impl Actor<'_> {
    /// The document that its animations go into, with its partners and props. The ground is in it only to be `seen`.
    pub(super) fn stage(&self, no_mesh: bool, seen: bool) -> Result<Stage> {
        match self.form {
            Form::Character(_) if no_mesh && self.set.has_guests() => {
                Err(Error::usage("--no-mesh cannot go with props or partners"))
            }
            Form::Character(target) => self.set.furnish(self.form.stage(no_mesh)?, target, seen),
            Form::Own { .. } | Form::Bodiless(_) => self.form.stage(no_mesh),
        }
    }
}

impl Solved<'_> {
    pub(super) fn animate(&self, origin: Origin, tolerance: Tolerance) -> Result<Animation> {
        let mut animation = self.puppet.animate(self.clip, self.poses, self.contacts, origin.clone(), tolerance)?;
        for guest in self.guests {
            animation.absorb(
                guest.puppet.animate(self.clip, &guest.poses, &guest.contacts, origin.clone(), tolerance)?,
                guest.first_node,
            );
        }
        Ok(animation)
    }
}

pub(super) struct Keyed {
    index: usize,
    animation: Animation,
    quality: Quality,
}

pub(super) struct GltfFiles<'a>(pub Destination<'a>);

impl Sink for GltfFiles<'_> {
    type Item = Keyed;
    type Done = Written;

    fn output(&self) -> Option<&Path> {
        Some(&self.0.options.output)
    }

    fn wrote_earlier(&self, file: &Path, characters: &[Found]) -> bool {
        match self.0.options.format() {
            Some(extension @ ("fbx" | "bvh")) => self.0.holds_earlier(file, &[extension], characters),
            _ => self.0.holds_earlier(file, &["glb", "gltf", "vrm"], characters),
        }
    }

    fn needs_whole_cast(&self) -> bool {
        self.0.options.named_file().is_some()
    }

    fn writes_each_clip(&self) -> bool {
        self.0.options.split || (self.0.options.bvh && !self.needs_whole_cast())
    }

    fn expect(&self, actors: usize) -> Result<()> {
        if actors > 1 && self.0.options.named_file().is_some() {
            let message = format!(
                "it names one file, and this job has {actors} characters; give -o a folder, or narrow the job with --clip or --onto"
            );
            return Err(Error::usage(message).in_file(&self.0.options.output));
        }
        Ok(())
    }

    fn take(&self, _: &Actor, solved: &Solved) -> Result<Keyed> {
        let mut quality = Quality::measure(solved.rig, solved.poses, solved.footing);
        quality.pins_missed = solved.pins_missed.to_vec();
        let animation = solved.animate(self.0.origin(solved.source), self.0.options.tolerance)?;
        Ok(Keyed { index: solved.index, animation, quality })
    }

    fn finish(&self, actor: &Actor, clips: Vec<Keyed>, whole: bool, inputs: &Inputs) -> Result<Self::Done> {
        let options = self.0.options;
        let stage = actor.stage(options.no_mesh, false)?;
        let is_vrm = actor.form.character().is_some_and(|character| character.is_vrm() && !options.no_mesh);
        let extension = options.format().unwrap_or(if is_vrm { "vrm" } else { "glb" });
        if extension == "vrm" && !is_vrm {
            let message = "only a VRM avatar with its mesh can be written as .vrm; use .glb";
            return Err(Error::usage(message).in_file(&options.output));
        }
        if options.named_file() == Some("bvh") && actor.clips.len() > 1 {
            let message = format!(
                "a .bvh holds one clip, and this job has {}; pick one with --clip, or pass --bvh and give -o a folder",
                actor.clips.len()
            );
            return Err(Error::usage(message).in_file(&options.output));
        }
        let stem_for = |clip: &Keyed| match extension {
            "bvh" => actor.stem_for_clip(clip.index),
            _ => format!("{}@{}", actor.name, actor.clip_files[clip.index]),
        };
        let write = |stem: &str, clips: Vec<Keyed>, partial: bool| {
            let place = self.0.place(stem, extension, partial, inputs)?;
            let (file, mut warnings) = self.write(&actor.name, &stage, clips, &place, extension)?;
            warnings.extend(place.remove_stale(inputs).err());
            Ok((file, warnings))
        };
        let written: Vec<Result<_>> = if self.writes_each_clip() {
            clips.into_par_iter().map(|clip| write(&stem_for(&clip), vec![clip], false)).collect()
        } else {
            vec![write(&actor.name, clips, !whole)]
        };
        let (mut files, mut warnings) = (Vec::new(), Vec::new());
        // What a stage warns of is its images, which FBX and BVH do not take from it.
        if !["fbx", "bvh"].contains(&extension) {
            warnings.extend_from_slice(stage.warnings());
        }
        for result in written {
            files.push(result.map(|(file, own)| {
                warnings.extend(own);
                file
            }));
        }
        Ok((files, warnings))
    }
}

impl GltfFiles<'_> {
    fn write(
        &self,
        character: &str,
        stage: &Stage,
        clips: Vec<Keyed>,
        place: &Place,
        extension: &str,
    ) -> Result<(BakedFile, Vec<Warning>)> {
        let path = place.path();
        let with_earlier = if self.0.options.add { self.with_earlier_clips(stage, place)? } else { None };
        let stage = with_earlier.as_ref().unwrap_or(stage);
        let wanted: Vec<_> = clips.iter().map(|clip| clip.animation.name().to_owned()).collect();
        let (animations, qualities): (Vec<_>, Vec<_>) =
            clips.into_iter().map(|clip| (clip.animation, clip.quality)).unzip();
        let (names, bytes, dropped) =
            self.write_as(extension, stage, animations, place).map_err(|error| error.in_file(path))?;

        let mut warnings = Vec::new();
        for (wanted, name) in wanted.iter().zip(&names).filter(|(wanted, name)| wanted != name) {
            warnings
                .push(Error::new(format!("the name is taken, so it is called `{name}`")).in_clip(wanted).in_file(path));
        }
        let clips = names.into_iter().zip(qualities).map(|(name, quality)| BakedClip { name, quality });
        let baked = BakedFile {
            path: path.to_owned(),
            character: character.to_owned(),
            bytes,
            partial: place.is_partial,
            avatar: extension == "vrm",
            clips: clips.collect(),
            dropped,
        };
        Ok((baked, warnings))
    }

    /// Returns the names that the animations got, the file's size, and the clips that the file there had and it lacks.
    fn write_as(
        &self,
        extension: &str,
        stage: &Stage,
        mut animations: Vec<Animation>,
        place: &Place,
    ) -> Result<(Vec<String>, usize, Vec<String>)> {
        let converted = match extension {
            "fbx" if self.0.options.split => stage.finish_fbx(animations, OwnTakes::Dropped)?,
            "fbx" => stage.finish_fbx(animations, OwnTakes::Kept)?,
            "bvh" => stage.finish_bvh(animations.remove(0))?,
            _ => {
                let container = if extension == "gltf" { Container::Text } else { Container::Binary };
                let file = stage.finish(animations, container, files::folder_for(place.path())?)?;
                return Ok((file.names().to_vec(), file.size(), self.0.write_gltf(place, &file)?));
            }
        };
        Ok((converted.names, converted.bytes.len(), self.0.write_converted(place, &converted.bytes)?))
    }

    /// The stage with the clips of the file at a place, if there is one.
    fn with_earlier_clips(&self, stage: &Stage, place: &Place) -> Result<Option<Stage>> {
        let path = &place.whole;
        overwrite::refuse_foreign(path, self.0.force)?;
        let Some(file) = overwrite::read_existing(path)?.filter(|file| !file.is_empty()) else { return Ok(None) };
        let mut stage = stage.clone();
        let kept = match self.0.options.format() {
            Some("fbx") => stage.keep_takes_of(file, path),
            _ => Document::parse(file, path, Access::OwnFolder).and_then(|earlier| stage.keep_clips_of(earlier)),
        };
        kept.map_err(|error| error.in_file(path))?;
        Ok(Some(stage))
    }
}
