//! Baking to VRM Animation files, one for each clip.

use std::path::Path;

use super::bake::{BakedClip, BakedFile, Written};
use super::destination::Destination;
use super::files::{Found, Inputs};
use super::sink::{Actor, Form, Sink, Solved};
use crate::export::{GltfFile, vrm_animation};
use crate::import::Character;
use crate::review::Quality;
use crate::{Error, Result};

pub(super) struct VrmAnimations<'a>(pub Destination<'a>);

impl VrmAnimations<'_> {
    fn expect_one(&self, count: usize, noun: &str) -> Result<()> {
        if count > 1 && self.0.options.named_file().is_some() {
            let message = format!(
                "a .vrma holds one clip, and this job has {count} {noun}; pick one with --clip, or pass --vrma and give -o a folder"
            );
            return Err(Error::usage(message).in_file(&self.0.options.output));
        }
        Ok(())
    }
}

impl Sink for VrmAnimations<'_> {
    type Item = (usize, GltfFile, Quality);
    type Done = Written;

    fn output(&self) -> Option<&Path> {
        Some(&self.0.options.output)
    }

    fn wrote_earlier(&self, file: &Path, characters: &[Found]) -> bool {
        self.0.holds_earlier(file, &["vrma"], characters)
    }

    fn needs_humanoids(&self) -> bool {
        true
    }

    fn needs_whole_cast(&self) -> bool {
        self.0.options.named_file().is_some()
    }

    fn writes_each_clip(&self) -> bool {
        self.0.options.named_file().is_none()
    }

    fn expect(&self, actors: usize) -> Result<()> {
        self.expect_one(actors, "rigs or characters")
    }

    fn take(&self, actor: &Actor, solved: &Solved) -> Result<Self::Item> {
        let body = solved.body.ok_or_else(|| Error::new("it is not for a humanoid"))?;
        let character =
            if let Form::Own { source, .. } = actor.form { source.character() } else { actor.form.character() };
        let motion = body.normalized(solved.clip, solved.contacts, character.is_some_and(Character::rests_in_t_pose));
        let file =
            vrm_animation(motion, solved.poses.morphs(), self.0.origin(solved.source), self.0.options.tolerance)?;
        Ok((solved.index, file, Quality::measure(solved.rig, solved.poses, solved.footing)))
    }

    fn finish(&self, actor: &Actor, clips: Vec<Self::Item>, _: bool, inputs: &Inputs) -> Result<Written> {
        self.expect_one(actor.clips.len(), "clips")?;
        let written = clips.into_iter().map(|(index, file, quality)| {
            let place = self.0.place(&actor.stem_for_clip(index), "vrma", false, inputs)?;
            let dropped = self.0.write_gltf(&place, &file)?;
            let clips = vec![BakedClip { name: file.names()[0].clone(), quality }];
            Ok(BakedFile {
                path: place.whole,
                character: actor.name.clone(),
                bytes: file.size(),
                partial: false,
                avatar: false,
                clips,
                dropped,
            })
        });
        Ok((written.collect(), Vec::new()))
    }
}
