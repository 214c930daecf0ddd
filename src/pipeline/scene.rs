//! What stands around a character: a ground, partners, props and pins, and their place in its output.

use std::sync::Arc;

use nalgebra::{Matrix4, Quaternion};

use super::clip::SourceClip;
use super::rigged::{BoundRig, Rigged};
use super::scene_items::{LEAD, Partner, PinRule, Prop, placement};
use crate::body::Body;
use crate::clip::{Clip, Timing};
use crate::document::Mount;
use crate::error::suggestion;
use crate::export::Stage;
use crate::follow::NodeConstraints;
use crate::import::{Character, Source};
use crate::math::{Quat, Transform, Vec3, transform};
use crate::retarget::Ground;
use crate::rig::{Bone, JointId};
use crate::{Error, Result};

/// Someone or something in a scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Member {
    /// The lead, then each partner.
    Character(usize),
    Prop(usize),
}

#[derive(Debug)]
pub(super) struct ScenePartner {
    pub name: String,
    pub rigged: Arc<Rigged>,
    pub clip: Option<SourceClip>,
    /// From its file's world to the scene.
    pub placement: Transform,
    pub constraints: NodeConstraints,
}

#[derive(Debug)]
pub(super) struct SceneProp {
    pub spec: Prop,
    pub character: Character,
    /// Its own motion, which may be none at all.
    pub clip: Clip,
    pub bound: BoundRig,
    /// From its file's world to the scene, or to the joint that carries it.
    pub placement: Transform,
    pub constraints: NodeConstraints,
    /// The character that carries it.
    pub holder: Option<usize>,
}

/// A pin, with its names looked up.
#[derive(Debug)]
pub(super) struct ScenePin {
    pub rule: PinRule,
    pub who: usize,
    pub on: Option<Member>,
}

/// What stands around a target, which is called `lead` here. Add a partner or a prop before whatever names it.
///
/// ```
/// use ikbake::{Access, Character, Hold, PinRule, Scene, TargetOptions};
///
/// let mut pin = PinRule::default();
/// (pin.hold, pin.at) = (Hold::Gaze, [2.0, 1.6, 5.0]);
/// let mut scene = Scene::default();
/// scene.add_pin(&pin)?;
/// let mut options = TargetOptions::default();
/// options.scene = scene.into();
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Scene {
    pub(super) ground: Option<(Ground, Character)>,
    pub(super) partners: Vec<ScenePartner>,
    pub(super) props: Vec<SceneProp>,
    pub(super) pins: Vec<ScenePin>,
}

/// The joint of a character that is called `name`: a VRM bone, or a node.
pub(super) fn find_joint(character: &Character, body: Option<&Body>, name: &str) -> Result<JointId> {
    let (skeleton, body) = (character.skeleton(), body.and_then(Body::humanoid));
    let by_bone = Bone::named(name).zip(body).and_then(|(bone, body)| body.map().bones.get(&bone).copied());
    by_bone.or_else(|| skeleton.joints_called(name).first().copied()).ok_or_else(|| {
        let bones: Vec<_> = body.iter().flat_map(|body| body.map().bones.keys()).map(Bone::to_string).collect();
        let names = skeleton.joints().iter().map(|joint| &joint.name).chain(&bones).map(String::as_str);
        Error::new(format!("it has no joint `{name}`{}", suggestion(name, names))).in_file(character.path())
    })
}

/// The turn that a player gives a file as it loads it: half a turn for a VRM 0.x, which is stored facing -Z.
///
/// A scene is described as it is seen then, so that one scene suits every avatar.
pub(super) fn facing(character: &Character) -> Transform {
    let half_turn = Quat::new_unchecked(Quaternion::new(0.0, 0.0, 1.0, 0.0));
    transform(Vec3::zeros(), if character.document().is_vrm0() { half_turn } else { Quat::identity() })
}

impl Scene {
    /// Takes the meshes of a model as the ground to walk on.
    pub fn set_ground(&mut self, model: Character) -> Result<()> {
        let ground = Ground::new(model.document().triangles_at_rest().map_err(|error| error.in_file(model.path()))?);
        if ground.is_empty() {
            return Err(Error::new("it has no triangles to walk on; export the ground as a mesh").in_file(model.path()));
        }
        self.ground = Some((ground, model));
        Ok(())
    }

    /// Adds a `character` that plays `clip`, or else whichever clip the lead does. With `root_motion` it can play
    /// clips whose travel goes on the root.
    pub fn add_partner(
        &mut self,
        partner: &Partner,
        character: Character,
        clip: Option<SourceClip>,
        root_motion: bool,
    ) -> Result<()> {
        self.refuse_taken(&partner.name)?;
        let rigged = Arc::new(Rigged::new(character, None, &[], root_motion)?);
        rigged.body()?;
        let placement = placement(partner.at, partner.turn) * facing(&rigged.character);
        let constraints = rigged.character.constraints()?.0;
        self.partners.push(ScenePartner { name: partner.name.clone(), rigged, clip, placement, constraints });
        Ok(())
    }

    /// Adds a `model`. If its file opens as a `source` too, the first clip of that plays along.
    pub fn add_prop(&mut self, prop: &Prop, model: Character, source: Option<&Source>) -> Result<()> {
        self.refuse_taken(&prop.name)?;
        let clip = match source.filter(|source| source.rigs()[0].joints().len() == model.links().len()) {
            Some(source) => source.clip(0)?.0,
            None => Clip::new("", Timing::new(30.0, 1)?),
        };
        self.props.push(SceneProp {
            spec: prop.clone(),
            clip,
            bound: BoundRig::whole(&model, model.skeleton(), None),
            placement: placement(prop.at, prop.turn) * facing(&model),
            constraints: model.constraints()?.0,
            holder: prop.attach.as_ref().map(|_| self.holder(prop.who.as_deref())).transpose()?,
            character: model,
        });
        Ok(())
    }

    /// Adds a pin.
    pub fn add_pin(&mut self, rule: &PinRule) -> Result<()> {
        let who = self.holder(rule.who.as_deref())?;
        let on = match &rule.on {
            Some(name) => Some(self.member(name)?),
            None => rule.joint.as_ref().map(|_| Member::Character(who)),
        };
        if matches!(on, Some(Member::Character(_))) && rule.joint.is_none() {
            return Err(Error::usage("a pin on a character needs a `joint`"));
        }
        self.pins.push(ScenePin { rule: rule.clone(), who, on });
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let partners = self.partners.iter().map(|partner| partner.name.as_str());
        [LEAD].into_iter().chain(partners).chain(self.props.iter().map(|prop| prop.spec.name.as_str()))
    }

    fn refuse_taken(&self, name: &str) -> Result<()> {
        if self.names().any(|other| other == name) {
            return Err(Error::usage(format!("the name `{name}` is taken; give each prop and partner its own")));
        }
        Ok(())
    }

    fn member(&self, name: &str) -> Result<Member> {
        match self.names().position(|other| other == name) {
            Some(index) if index <= self.partners.len() => Ok(Member::Character(index)),
            Some(index) => Ok(Member::Prop(index - 1 - self.partners.len())),
            None => {
                Err(Error::usage(format!("there is no prop or partner `{name}`{}", suggestion(name, self.names()))))
            }
        }
    }

    fn holder(&self, name: Option<&str>) -> Result<usize> {
        match self.member(name.unwrap_or(LEAD))? {
            Member::Character(index) => Ok(index),
            Member::Prop(_) => Err(Error::usage("`who` must be a partner, not a prop")),
        }
    }

    /// Whether outputs hold more than the lead.
    pub(super) fn has_others(&self) -> bool {
        !(self.partners.is_empty() && self.props.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.has_others() && self.ground.is_none() && self.pins.is_empty()
    }

    /// The lead or a partner, and where its file's world lies in the scene.
    pub(super) fn character<'a>(&'a self, lead: &'a Rigged, index: usize) -> (&'a Rigged, Transform) {
        match index.checked_sub(1) {
            Some(index) => (&self.partners[index].rigged, self.partners[index].placement),
            None => (lead, facing(&lead.character)),
        }
    }

    /// The index in the output of a member's first node. Each is followed by the node that holds it.
    pub(super) fn first_node(&self, lead: &Rigged, member: Member) -> usize {
        let place = match member {
            Member::Character(index) => index,
            Member::Prop(index) => 1 + self.partners.len() + index,
        };
        let partners = self.partners.iter().map(|partner| &partner.rigged.character);
        let others = partners.chain(self.props.iter().map(|prop| &prop.character));
        let counts = [lead.character.node_count()].into_iter().chain(others.map(|other| other.node_count() + 1));
        counts.take(place).sum()
    }

    /// For a prop that is carried: its holder's index and joint, and its place in that holder's file at rest.
    pub(super) fn grip(&self, lead: &Rigged, prop: &SceneProp) -> Result<Option<(usize, JointId, Transform)>> {
        let Some((holder, name)) = prop.holder.zip(prop.spec.attach.as_ref()) else { return Ok(None) };
        let rigged = self.character(lead, holder).0;
        let body = rigged.body()?;
        let joint = find_joint(&rigged.character, Some(body), name)?;
        let axes = body.humanoid().map_or(body.axes(), |body| body.axes_at_rest(joint));
        let at_joint = transform(rigged.character.skeleton().rest_position(joint), axes);
        Ok(Some((holder, joint, at_joint * prop.placement)))
    }

    /// Adds the partners and props to the lead's stage, and the ground too if `with_ground`.
    pub(super) fn add_to(&self, stage: &mut Stage, lead: &Rigged, with_ground: bool) -> Result<()> {
        // The output's world is that of the lead's file.
        let from_scene = facing(&lead.character).inverse();
        let placed = |name, at: Transform| Mount { name, parent: None, matrix: (from_scene * at).to_homogeneous() };
        for partner in &self.partners {
            stage.merge(
                Stage::character(&partner.rigged.character)?,
                &placed(partner.name.as_str(), partner.placement),
            )?;
        }
        for prop in &self.props {
            let mut mount = placed(&prop.spec.name, prop.placement);
            if let Some((holder, joint, at_rest)) = self.grip(lead, prop)? {
                let (node, world) = self.character(lead, holder).0.character.node_at_rest(joint);
                mount.parent = Some(self.first_node(lead, Member::Character(holder)) + node);
                mount.matrix = world.try_inverse().unwrap_or_else(Matrix4::identity) * at_rest.to_homogeneous();
            }
            stage.merge(Stage::character(&prop.character)?, &mount)?;
        }
        if let Some((_, ground)) = self.ground.as_ref().filter(|_| with_ground) {
            stage.merge(Stage::character(ground)?, &placed("ground", Transform::identity()))?;
        }
        Ok(())
    }
}
