//! What clips are played on: a character, or a source's own rig.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::clip::SourceClip;
use super::rigged::Rigged;
use super::scene::Scene;
use crate::export::{Family, Stage};
use crate::follow::ChainSpec;
use crate::import::{Character, Source};
use crate::profile::{MorphMap, Profile};
use crate::review::snapshot::SkinShape;
use crate::wheel::WheelSpec;
use crate::{Error, Result, script};

/// What holds for all the clips that play on one [`Target`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TargetOptions {
    /// Corrections to the character.
    pub profile: Option<Profile>,
    /// Whether clips may put their travel on the root. A character that has no root then gains one.
    pub root_motion: bool,
    /// Pose commands that are added to every frame, such as `ulArm s 10, urArm s 10`.
    pub offsets: Vec<String>,
    /// Joints that follow the body, if it has them.
    pub follow: Vec<ChainSpec>,
    /// Whether a VRM's spring bones are simulated.
    pub springs: bool,
    /// Whether an MMD model's rigid bodies are left as they are keyed.
    pub no_physics: bool,
    /// Joints that are wheels, if it has them.
    pub wheels: Vec<WheelSpec>,
    /// What stands around it.
    pub scene: Arc<Scene>,
    /// Clips that it may play. If it has the skeleton of a creature among them, it is read as that one is.
    pub like: Vec<SourceClip>,
}

impl TargetOptions {
    /// Refuses offsets and follow chains that no character could use.
    pub fn check(&self) -> Result<()> {
        for commands in &self.offsets {
            script::parse(commands).map_err(|error| Error::usage(error.message).see(&["offset"]))?;
        }
        self.follow.iter().find_map(ChainSpec::fault).map_or(Ok(()), |fault| Err(Error::usage(fault)))
    }

    /// Whether they ask for anything to be done to solved poses.
    pub fn has_secondary_motion(&self) -> bool {
        self.springs || !(self.offsets.is_empty() && self.follow.is_empty() && self.wheels.is_empty())
    }
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "it only lives behind an `Arc`")]
pub(super) enum Form {
    /// The rig of this clip, on which clips play as they were authored.
    Own(SourceClip),
    Character(Rigged),
}

/// What snapshots have measured of a character's skin, by its file and the recorded joint of each of its own.
pub(super) type Skins = HashMap<(PathBuf, Vec<Option<usize>>), Arc<[Option<SkinShape>]>>;

/// A character, or a source's own rig, that is ready for clips. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Target {
    pub(super) form: Arc<Form>,
    pub(super) options: Arc<TargetOptions>,
    /// Whether it was made from a source, and not given as a character.
    pub(super) is_own: bool,
    pub(super) family: Option<Arc<Family>>,
    pub(super) skins: Arc<Mutex<Skins>>,
}

impl Target {
    /// Finds the body in a character. One that has none can still play pose scripts.
    ///
    /// ```
    /// # use ikbake::{Access, Character, Source, Target, TargetOptions};
    /// let hero = Character::open("samples/characters/chibi.glb", Access::OwnFolder)?;
    /// let walk = Source::open("samples/moves.motn")?.find("walk")?;
    /// assert!(Target::new(hero, TargetOptions::default())?.suits(&walk));
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn new(character: Character, options: TargetOptions) -> Result<Self> {
        let creatures: Vec<_> = options.like.iter().filter_map(|clip| clip.body()?.creature()).collect();
        let character = character.with_profile(options.profile.as_ref())?;
        let rigged = Rigged::new(character, options.profile.as_ref(), &creatures, options.root_motion)?;
        Ok(Self::of(Form::Character(rigged), options, false))
    }

    /// The rig that a clip was made for, with its model or else a mannequin. Clips play on it as they were authored,
    /// unless this one's options or the scene ask for what only retargeting does.
    ///
    /// ```
    /// # use ikbake::{Source, Target, TargetOptions};
    /// let walk = Source::open("samples/moves.motn")?.find("walk")?;
    /// let solved = Target::own_rig(&walk, TargetOptions::default())?.play(&walk)?;
    /// assert_eq!(solved.frames(), 33);
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn own_rig(clip: &SourceClip, options: TargetOptions) -> Result<Self> {
        let own = Self::of(Form::Own(clip.clone()), options, true);
        let needs_body = clip.options.moves_body() || !own.options.scene.is_empty();
        if !(needs_body || clip.options.always_retarget) {
            return Ok(own);
        }
        match own.as_character(clip) {
            Ok(rigged) => Ok(Self { form: Form::Character(rigged).into(), ..own }),
            // Any rig's clips can be joined, but only a body's feet can be planted again.
            Err(error) if needs_body => Err(error),
            Err(_) => Ok(own),
        }
    }

    /// The mannequin of one of Shenmue's human rig families. Only this target's clips can be exported as a bank.
    pub fn shenmue(family: Family, options: TargetOptions) -> Result<Self> {
        let name = PathBuf::from(format!("rig family {}", family.rig().name()));
        let character = Character::new(&name, Stage::mannequin(family.rig()).into_document())?;
        Ok(Self { family: Some(family.into()), ..Self::new(character, options)? })
    }

    fn of(form: Form, options: TargetOptions, is_own: bool) -> Self {
        Self { form: form.into(), options: options.into(), is_own, family: None, skins: Arc::default() }
    }

    fn as_character(&self, clip: &SourceClip) -> Result<Rigged> {
        let character = match clip.source.model() {
            Some(model) => Character::of_model(model.clone()).map_err(|error| error.in_file(model.path()))?,
            None => Character::new(self.path(), self.stage(false, false)?.into_document())?,
        };
        let rigged = Rigged::new(character, None, &[], self.options.root_motion || clip.options.travel.is_on_root())?;
        rigged.body()?;
        Ok(rigged)
    }

    /// The name of the file that it comes from.
    pub fn path(&self) -> &Path {
        match &*self.form {
            Form::Own(clip) => clip.source.path(),
            Form::Character(rigged) => rigged.character.path(),
        }
    }

    /// The character whose file its animations go into. A source with no mesh gets a mannequin instead.
    pub fn character(&self) -> Option<&Character> {
        match &*self.form {
            Form::Own(clip) => clip.source.character().filter(|character| character.has_mesh()),
            Form::Character(rigged) => Some(&rigged.character),
        }
    }

    /// Whether a clip's body is of its kind, so that the clip can be retargeted onto it.
    pub fn suits(&self, clip: &SourceClip) -> bool {
        let own = self.rigged().and_then(|rigged| rigged.body.as_ref().ok());
        own.zip(clip.body()).is_some_and(|(own, source)| own.suits(source)) || clip.is_bodiless_face()
    }

    /// Whether a clip is worth trying on it. A script for people is tried on any other body only if that `is_named`.
    pub fn takes(&self, clip: &SourceClip, is_named: bool) -> bool {
        clip.direct_script().is_some_and(|script| is_named || !script::is_for_humanoids(script)) || self.suits(clip)
    }

    /// Its profile's word on what morphs drive.
    pub(super) fn morph_map(&self) -> Result<MorphMap> {
        self.options.profile.as_ref().map_or(Ok(MorphMap::new()), Profile::morphs)
    }

    /// The source whose clips play on it as they were authored, if they do.
    pub fn source(&self) -> Option<&Source> {
        if let Form::Own(clip) = &*self.form { Some(&clip.source) } else { None }
    }

    pub(super) fn rigged(&self) -> Option<&Rigged> {
        if let Form::Character(rigged) = &*self.form { Some(rigged) } else { None }
    }

    /// The document that its animations go into, with its partners and props.
    pub(super) fn stage(&self, no_mesh: bool, with_ground: bool) -> Result<Stage> {
        let scene = &self.options.scene;
        match (&*self.form, self.character()) {
            (Form::Character(_), _) if no_mesh && scene.has_others() => {
                Err(Error::usage("a file with no mesh cannot hold props or partners").see(&["no-mesh"]))
            }
            (_, Some(character)) if no_mesh => Stage::skeleton(character),
            (Form::Own(_), Some(character)) => Ok(Stage::character(character)?.cleared()),
            (Form::Own(clip), None) if no_mesh => Ok(Stage::bare(&clip.source.rigs()[clip.rig])),
            (Form::Own(clip), None) => Stage::for_source(&clip.source, clip.rig),
            (Form::Character(rigged), _) => {
                let mut stage = Stage::character(&rigged.character)?;
                scene.add_to(&mut stage, rigged, with_ground)?;
                Ok(stage)
            }
        }
    }
}
