//! A job's ground, props and partners, opened, and put into an output beside its own character.

use std::path::Path;

use nalgebra::{Matrix4, Quaternion};

use super::cast::{Target, open_target};
use super::edits::{Place, find_clip};
use super::job::Job;
use super::reels::Reel;
use super::scene::{LEAD, PinRule, Prop, placement};
use crate::clip::{Clip, Timing};
use crate::document::Mount;
use crate::error::suggestion;
use crate::export::{Puppet, Stage};
use crate::follow::Constraints;
use crate::import::{Character, Source};
use crate::math::{Quat, Transform, Vec3, transform};
use crate::retarget::{Ground, Humanoid};
use crate::rig::{Bone, JointId};
use crate::{Error, ErrorKind, Result};

/// Someone or something in a scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Member {
    /// The job's own character, then each partner.
    Actor(usize),
    Prop(usize),
}

pub(super) struct OpenPartner {
    pub name: String,
    pub target: Target,
    pub clip: Option<Place>,
    /// From its file's world to the scene.
    pub placement: Transform,
    pub constraints: Constraints,
}

pub(super) struct OpenProp {
    pub spec: Prop,
    pub character: Character,
    /// Its own motion, which may be none at all.
    pub clip: Clip,
    pub puppet: Puppet,
    /// From its file's world to the scene, or to the joint that carries it.
    pub placement: Transform,
    pub constraints: Constraints,
    /// The actor that carries it.
    pub holder: Option<usize>,
}

/// A pin, with its holder as an actor and what it is on as a member.
pub(super) struct OpenPin {
    pub rule: PinRule,
    pub who: usize,
    pub on: Option<Member>,
}

#[derive(Default)]
pub(super) struct Set {
    pub ground: Option<(Ground, Character)>,
    pub partners: Vec<OpenPartner>,
    pub props: Vec<OpenProp>,
    pub pins: Vec<OpenPin>,
}

/// The joint of a character that a job calls `name`: a VRM bone, or a node.
pub(super) fn find_joint(character: &Character, body: Option<&Humanoid>, name: &str) -> Result<JointId> {
    let skeleton = character.skeleton();
    let by_bone = Bone::named(name).zip(body).and_then(|(bone, body)| body.map().bones.get(&bone).copied());
    by_bone.or_else(|| skeleton.joints_called(name).first().copied()).ok_or_else(|| {
        let bones: Vec<_> = body.iter().flat_map(|body| body.map().bones.keys()).map(Bone::to_string).collect();
        let names = skeleton.joints().iter().map(|joint| &joint.name).chain(&bones).map(String::as_str);
        Error::new(format!("it has no joint `{name}`{}", suggestion(name, names))).in_file(character.path())
    })
}

/// The turn that a player gives a file as it loads it: half a turn for a VRM 0.x, which is stored facing -Z.
///
/// A job describes its scene as it is seen then, so that one job suits every avatar.
pub(super) fn facing(character: &Character) -> Transform {
    let half_turn = Quat::new_unchecked(Quaternion::new(0.0, 0.0, 1.0, 0.0));
    transform(Vec3::zeros(), if character.document().is_vrm0() { half_turn } else { Quat::identity() })
}

/// The puppet that keys all of a character's nodes from poses of its skeleton.
pub(super) fn whole_puppet(character: &Character) -> Puppet {
    let origins: Vec<_> = (0..character.links().len()).map(Some).collect();
    Puppet::for_character(character, character.skeleton(), &origins)
}

impl Target {
    pub fn humanoid(&self) -> Result<&Humanoid> {
        self.body
            .humanoid()
            .ok_or_else(|| Error::new("only a humanoid can be in a scene").in_file(self.character.path()))
    }
}

impl Set {
    pub fn open(job: &Job, reels: &[Reel]) -> Result<Self> {
        let partner_names = job.partners.iter().map(|partner| partner.name.as_str());
        let names: Vec<_> =
            [LEAD].into_iter().chain(partner_names).chain(job.props.iter().map(|prop| prop.name.as_str())).collect();
        if let Some(index) = (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
            return Err(Error::usage(format!(
                "the name `{}` is taken; give each prop and partner its own",
                names[index]
            )));
        }
        let member = |name: &str| match names.iter().position(|other| *other == name) {
            Some(index) if index <= job.partners.len() => Ok(Member::Actor(index)),
            Some(index) => Ok(Member::Prop(index - 1 - job.partners.len())),
            None => Err(Error::usage(format!(
                "there is no prop or partner `{name}`{}",
                suggestion(name, names.iter().copied())
            ))),
        };
        let actor = |name: &Option<String>| match member(name.as_deref().unwrap_or(LEAD))? {
            Member::Actor(index) => Ok(index),
            Member::Prop(_) => Err(Error::usage("`who` must be a partner, not a prop")),
        };

        let pins = job.pins.iter().map(|rule| {
            let who = actor(&rule.who)?;
            let on = rule.on.as_deref().map(member).transpose()?.or(rule.joint.as_ref().map(|_| Member::Actor(who)));
            if matches!(on, Some(Member::Actor(_))) && rule.joint.is_none() {
                return Err(Error::usage("a pin on a character needs a `joint`"));
            }
            Ok(OpenPin { rule: rule.clone(), who, on })
        });
        let partners = job.partners.iter().map(|partner| {
            let (target, clip) = (
                open_target(job, Character::open(&partner.file, job.access)?, None, &[])??,
                partner.clip.as_ref().map(|name| find_clip(reels, name)).transpose()?,
            );
            let placement = placement(partner.at, partner.turn) * facing(&target.character);
            let constraints = target.character.constraints()?.0;
            Ok(OpenPartner { name: partner.name.clone(), target, clip, placement, constraints })
        });
        let props = job.props.iter().map(|prop| {
            let character = Character::open(&prop.file, job.access)?;
            let clip = match Source::open_with(
                &prop.file,
                &crate::import::ImportOptions { access: job.access, ..Default::default() },
            ) {
                Ok(source) if source.rigs()[0].joints().len() == character.links().len() => source.clip(0)?.0,
                Err(error) if error.kind != ErrorKind::Unrelated => return Err(error),
                _ => Clip::new("", Timing::new(30.0, 1)?),
            };
            Ok(OpenProp {
                spec: prop.clone(),
                clip,
                puppet: whole_puppet(&character),
                placement: placement(prop.at, prop.turn) * facing(&character),
                constraints: character.constraints()?.0,
                holder: prop.attach.as_ref().map(|_| actor(&prop.who)).transpose()?,
                character,
            })
        });
        Ok(Self {
            pins: pins.collect::<Result<_>>()?,
            partners: partners.collect::<Result<_>>()?,
            props: props.collect::<Result<_>>()?,
            ground: job.ground.as_ref().map(|path| open_ground(path, job)).transpose()?,
        })
    }

    /// Whether outputs hold more than the job's own character.
    pub fn has_guests(&self) -> bool {
        !(self.partners.is_empty() && self.props.is_empty())
    }

    /// An actor's character, and where its file's world lies in the scene.
    pub fn actor<'a>(&'a self, lead: &'a Target, index: usize) -> (&'a Target, Transform) {
        match index.checked_sub(1) {
            Some(index) => (&self.partners[index].target, self.partners[index].placement),
            None => (lead, facing(&lead.character)),
        }
    }

    /// The index in the output of a member's first node. Each is followed by the node that holds it.
    pub fn first_node(&self, lead: &Target, member: Member) -> usize {
        let guests = self
            .partners
            .iter()
            .map(|partner| &partner.target.character)
            .chain(self.props.iter().map(|prop| &prop.character));
        let counts = [lead.character.node_count()].into_iter().chain(guests.map(|guest| guest.node_count() + 1));
        counts
            .take(match member {
                Member::Actor(index) => index,
                Member::Prop(index) => 1 + self.partners.len() + index,
            })
            .sum()
    }

    /// For a prop that is carried: its holder's index and joint, and its place in that holder's file at rest.
    pub fn grip(&self, lead: &Target, prop: &OpenProp) -> Result<Option<(usize, JointId, Transform)>> {
        let Some((holder, name)) = prop.holder.zip(prop.spec.attach.as_ref()) else { return Ok(None) };
        let target = self.actor(lead, holder).0;
        let joint = find_joint(&target.character, target.body.humanoid(), name)?;
        let at_joint =
            transform(target.character.skeleton().rest_position(joint), target.humanoid()?.axes_at_rest(joint));
        Ok(Some((holder, joint, at_joint * prop.placement)))
    }

    /// Adds the partners and props to the lead's stage, and the ground too if it is to be `seen`.
    pub fn furnish(&self, mut stage: Stage, lead: &Target, seen: bool) -> Result<Stage> {
        // The output's world is that of the lead's file.
        let from_scene = facing(&lead.character).inverse();
        let placed = |name, placement: Transform| Mount {
            name,
            parent: None,
            matrix: (from_scene * placement).to_homogeneous(),
        };
        for partner in &self.partners {
            let mount = placed(partner.name.as_str(), partner.placement);
            stage.merge(Stage::character(&partner.target.character)?, &mount)?;
        }
        for prop in &self.props {
            let mut mount = placed(&prop.spec.name, prop.placement);
            if let Some((holder, joint, at_rest)) = self.grip(lead, prop)? {
                let character = &self.actor(lead, holder).0.character;
                let (node, world) = character.node_at_rest(joint);
                let to_node = world.try_inverse().unwrap_or_else(Matrix4::identity);
                (mount.parent, mount.matrix) =
                    (Some(self.first_node(lead, Member::Actor(holder)) + node), to_node * at_rest.to_homogeneous());
            }
            stage.merge(Stage::character(&prop.character)?, &mount)?;
        }
        if let Some((_, ground)) = self.ground.as_ref().filter(|_| seen) {
            stage.merge(Stage::character(ground)?, &placed("ground", Transform::identity()))?;
        }
        Ok(stage)
    }
}

fn open_ground(path: &Path, job: &Job) -> Result<(Ground, Character)> {
    let character = Character::open(path, job.access)?;
    let ground = Ground::new(character.document().triangles_at_rest().map_err(|error| error.in_file(path))?);
    if ground.is_empty() {
        return Err(Error::new("it has no triangles to walk on; export the ground as a mesh").in_file(path));
    }
    Ok((ground, character))
}
