//! Baking to glTF: a file for each character, or for each clip.

use std::path::Path;

use rayon::prelude::*;

use super::bake::{BakeOptions, BakedClip, BakedFile, Written};
use super::cast::{Bodiless, Target};
use super::files::{self, Inputs};
use super::sink::{Actor, Form, Sink, Solved};
use crate::export::{Animation, Container, Stage, Tolerance};
use crate::review::Quality;
use crate::{Error, Result};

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
    pub(super) fn animate(&self, tolerance: Tolerance) -> Result<Animation> {
        let source = files::name_of(self.source.path());
        let mut animation = self.puppet.animate(self.clip, self.poses, self.contacts, &source, tolerance)?;
        for guest in self.guests {
            animation.absorb(
                guest.puppet.animate(self.clip, &guest.poses, &guest.contacts, &source, tolerance)?,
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

impl Sink for BakeOptions {
    type Item = Keyed;
    type Done = Written;

    fn output(&self) -> Option<&Path> {
        Some(&self.output)
    }

    fn needs_whole_cast(&self) -> bool {
        self.named_file().is_some()
    }

    fn writes_each_clip(&self) -> bool {
        self.split
    }

    fn expect(&self, actors: usize) -> Result<()> {
        if actors > 1 && self.named_file().is_some() {
            let message = format!(
                "it names one file, and this job has {actors} characters; give -o a folder, or narrow the job with --clip or --onto"
            );
            return Err(Error::usage(message).in_file(&self.output));
        }
        Ok(())
    }

    fn take(&self, _: &Actor, solved: &Solved) -> Result<Keyed> {
        let mut quality = Quality::measure(solved.rig, solved.poses, solved.footing);
        quality.pins_missed = solved.pins_missed.to_vec();
        Ok(Keyed { index: solved.index, animation: solved.animate(self.tolerance)?, quality })
    }

    fn finish(&self, actor: &Actor, clips: Vec<Keyed>, whole: bool, inputs: &Inputs) -> Result<Self::Done> {
        let stage = actor.stage(self.no_mesh, false)?;
        let is_vrm = actor.form.character().is_some_and(|character| character.is_vrm() && !self.no_mesh);
        let extension = self.named_file().unwrap_or(if self.text {
            "gltf"
        } else if is_vrm {
            "vrm"
        } else {
            "glb"
        });
        if extension == "vrm" && !is_vrm {
            return Err(
                Error::usage("only a VRM avatar with its mesh can be written as .vrm; use .glb").in_file(&self.output)
            );
        }
        let container = if extension == "gltf" { Container::Text } else { Container::Binary };

        let write = |stem: &str, clips: Vec<Keyed>, partial: bool| {
            let path = self.path_for(stem, extension, partial, inputs)?;
            let wanted: Vec<_> = clips.iter().map(|clip| clip.animation.name().to_owned()).collect();
            let (animations, qualities): (Vec<_>, Vec<_>) =
                clips.into_iter().map(|clip| (clip.animation, clip.quality)).unzip();
            let file =
                stage.finish(animations, container, files::folder_for(&path)?).map_err(|error| error.in_file(&path))?;
            files::replace(&path, |out| file.write_to(out))?;
            let renamed = wanted.iter().zip(file.names()).filter(|(wanted, name)| wanted != name);
            let warnings: Vec<_> = renamed
                .map(|(wanted, name)| {
                    Error::new(format!("the name is taken, so it is called `{name}`")).in_clip(wanted).in_file(&path)
                })
                .collect();
            let clips = file
                .names()
                .iter()
                .zip(qualities)
                .map(|(name, quality)| BakedClip { name: name.clone(), quality })
                .collect();
            Ok((
                BakedFile {
                    path,
                    character: actor.name.clone(),
                    bytes: file.size(),
                    partial,
                    avatar: extension == "vrm",
                    clips,
                },
                warnings,
            ))
        };
        let written: Vec<_> = if self.split {
            clips
                .into_par_iter()
                .map(|clip| write(&format!("{}@{}", actor.name, actor.clip_files[clip.index]), vec![clip], false))
                .collect::<Result<_>>()?
        } else {
            vec![write(&actor.name, clips, !whole)?]
        };
        let (files, warnings): (Vec<_>, Vec<_>) = written.into_iter().unzip();
        Ok((files, stage.warnings().iter().cloned().chain(warnings.into_iter().flatten()).collect()))
    }
}
