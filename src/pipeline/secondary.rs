//! What acts on a target's whole skeleton: pose scripts, offsets, wheels, node constraints, physics and follow chains.

use std::sync::Arc;

use super::clip::SourceClip;
use super::rigged::{BoundPoses, BoundRig};
use super::scene::facing;
use super::solved::SolvedClip;
use super::target::{Form, Target, TargetOptions};
use crate::body::{Body, Humanoid};
use crate::export::Puppet;
use crate::follow::{ChainGroup, Chains, GroundCast, JointVertices, Looping, NodeConstraints};
use crate::import::{Character, MmdModel, node_numbers};
use crate::math::Placed;
use crate::profile::Profile;
use crate::rig::{JointId, StandingRig};
use crate::script::{self, Offset, Script};
use crate::secondary::Physics;
use crate::solve::{Poses, Solver};
use crate::wheel::Wheel;
use crate::{Error, Result, Warning};

#[derive(Debug)]
pub(super) struct Secondary {
    pub standing: StandingRig,
    /// Its rig, unless clips are solved on that already.
    bound: Option<BoundRig>,
    /// For a character: the same for poses that are final, and the joint of each node.
    nodes: Option<(BoundRig, Vec<JointId>)>,
    offsets: Vec<Offset>,
    wheels: Vec<Wheel>,
    constraints: NodeConstraints,
    physics: Option<Physics>,
    pub chains: Chains,
    pub warnings: Vec<Warning>,
}

/// What is known of a target.
#[derive(Clone, Copy)]
struct Known<'a> {
    character: Option<&'a Character>,
    body: Option<&'a Arc<Body>>,
    profile: Option<&'a Profile>,
}

impl Secondary {
    /// `None` if the target has no need of one.
    pub fn new(target: &Target, has_script: bool) -> Result<Option<Self>> {
        let (body, profile) = match &*target.form {
            Form::Own(clip) => (clip.body(), clip.source.profile()),
            Form::Character(rigged) => (rigged.body.as_ref().ok(), target.options.profile.as_ref()),
        };
        let (options, character) = (&*target.options, target.character());
        let (constraints, unplayable) = character.map(Character::constraints).transpose()?.unwrap_or_default();
        let has_constraints = !(constraints.is_empty() && unplayable.is_empty());
        let edits_skeleton = has_script
            || has_constraints
            || options.has_secondary_motion()
            || profile.is_some_and(Profile::finishes_poses);
        if !edits_skeleton {
            let model = target.mmd_model().filter(|_| !options.no_physics);
            let Some(model) = model.filter(|model| model.has_simulated_bodies()) else { return Ok(None) };
            if target.source().is_some() {
                return Self::of_own_model(model).map(Some).map_err(|error| error.in_file(model.path()));
            }
        }
        let known = Known { character, body, profile };
        let secondary = match (&*target.form, target.source().and_then(|source| source.model()), character) {
            // A model's own clips need its mesh too, for the shape of its body.
            (_, Some(model), _) => {
                let character = Character::of_model(model.clone())?;
                let body = character.find_body(None, &[])?.ok();
                Self::of_character(
                    options,
                    &character,
                    Known { character: Some(&character), body: body.as_ref(), profile },
                )
            }
            (Form::Character(rigged), ..) => Self::of_character(options, &rigged.character, known),
            (Form::Own(_), _, Some(character)) => Self::of_character(options, character, known),
            (Form::Own(clip), _, None) => {
                let rig = &clip.source.rigs()[clip.rig];
                let standing =
                    body.and_then(|it| it.humanoid()).map_or_else(|| StandingRig::new(rig.clone()), Humanoid::standing);
                Self::of(
                    options,
                    StandingRig { numbers: node_numbers(rig), floor: 0.0, metres_per_unit: 1.0, ..standing },
                    known,
                )
            }
        };
        let in_file = |error: Error| error.in_file(target.path());
        let secondary = secondary.map_err(in_file)?;
        let warnings = secondary.warnings.into_iter().map(in_file).chain(unplayable).collect();
        Ok(Some(Self { constraints, warnings, ..secondary }))
    }

    /// Physics alone, on the rig that a model's own clips are solved on. That needs neither its mesh nor its body.
    fn of_own_model(model: &MmdModel) -> Result<Self> {
        let (standing, joints) = (StandingRig::new(model.rig().clone()), Vec::from_iter(0..model.rig().joints().len()));
        let physics = model.rigid_bodies(model.rig(), &joints)?.map(Physics::Rigid);
        let (chains, bound) = (Chains::new(&standing, &[], Vec::new(), &[])?, None);
        let (nodes, offsets, wheels, constraints, warnings) = Default::default();
        Ok(Self { standing, bound, nodes, offsets, wheels, constraints, physics, chains, warnings })
    }

    fn of_character(options: &TargetOptions, character: &Character, known: Known) -> Result<Self> {
        Self::of(options, standing_rig_of(character, known.body.map(Arc::as_ref), known.profile)?, known)
    }

    fn of(
        options: &TargetOptions,
        mut standing: StandingRig,
        Known { character, body, profile }: Known,
    ) -> Result<Self> {
        let limits = profile.map_or(Ok(Vec::new()), |profile| profile.limits(&standing.rig, body.map(Arc::as_ref)))?;
        standing.rig = standing.rig.with_limits(&limits);
        let mut offsets = Vec::from_iter(profile.map_or(Ok(None), |profile| profile.offset(&standing))?);
        for commands in &options.offsets {
            offsets.push(Offset::new(&script::parse(commands)?, &standing).map_err(|error| error.see(&["offset"]))?);
        }

        // Patterns may be meant for many characters, so one that lacks the joints only gets a warning.
        let mut warnings = Vec::new();
        let mut has = |option: &'static str, pattern: &str| {
            standing.matching(pattern).map_err(|why| warnings.push(Error::new(why).see(&[option]))).is_ok()
        };
        let mut wheels = Vec::new();
        for spec in options.wheels.iter().filter(|spec| has("wheel", &spec.joint)) {
            wheels.extend(spec.find(&standing)?);
        }
        wheels.extend(profile.map_or(Ok(Vec::new()), |profile| profile.wheels(&standing))?);
        let is_simulated = |it: &&Character| if it.model().is_some() { !options.no_physics } else { options.springs };
        let physics = character.filter(is_simulated).map_or(Ok(None), Character::physics)?;
        let (lacks_springs, mut groups) = (options.springs && !options.no_physics && physics.is_none(), Vec::new());
        for spec in options.follow.iter().filter(|spec| has("follow", &spec.from)) {
            groups.push(ChainGroup::find(spec, &standing)?);
        }
        groups.extend(profile.map_or(Ok(Vec::new()), |profile| profile.follow(&standing))?);
        warnings
            .extend(lacks_springs.then(|| Error::new("it has no spring bones or simulated bodies").see(&["springs"])));

        let chains = chains(&standing, &groups, Known { character, body, profile })?;
        if chains.is_empty() && !groups.is_empty() {
            warnings.push(Error::new("nothing follows: the joints that were picked have no child and no flesh"));
        }
        let bound = match character {
            Some(character) => BoundRig::whole(character, &standing.rig, body),
            None => BoundRig::new(&standing.rig, Puppet::for_rig(&standing.rig), body),
        };
        let nodes = character.map(|it| (bound.clone(), it.joints_by_node()));
        let bound = character.into_iter().fold(bound, BoundRig::with_helpers_of);
        let (bound, constraints) = (Some(bound), NodeConstraints::default());
        Ok(Self { standing, bound, nodes, offsets, wheels, constraints, physics, chains, warnings })
    }

    /// Plays the script of a `source` on the target's own joints. Refused commands become warnings.
    pub fn play_script(&self, script: &Script, source: &SourceClip, target: &Target) -> Result<SolvedClip> {
        let (clip, refused) = script::clip(script, source.name(), &self.standing)?;
        let timing = source.timing(&clip, !target.is_own)?;
        self.check_length(timing.duration())?;
        let mut poses = Solver::new(&self.standing.rig, &clip, source.options.solver)?.poses(timing)?;
        script::attach(&self.standing, &mut poses);
        let bound = self.bound.clone().ok_or_else(|| Error::usage("the target was not made ready for pose scripts"))?;
        let mut lead = BoundPoses { bound, poses: poses.into(), contacts: Vec::new() };
        lead.add_helper_bones()?;
        let warnings = refused.into_iter().map(|warning| warning.in_file(source.source.path())).collect();
        Ok(SolvedClip { warnings, ..SolvedClip::new(source, target, clip.into(), lead) })
    }

    /// Refuses a clip of so many `seconds` if it is too long to simulate.
    pub fn check_length(&self, seconds: f64) -> Result<()> {
        self.physics.iter().try_for_each(|physics| physics.check_length(seconds))?;
        self.chains.check_length(seconds)
    }

    /// Whether a joint is a wheel.
    pub fn rolls(&self, joint: JointId) -> bool {
        self.wheels.iter().any(|wheel| wheel.joint == joint)
    }

    /// Adds the offsets, turns the wheels and the constrained joints, and bakes the physics and the chains.
    ///
    /// A clip that `is_whole` may loop. A window goes on from the `earlier` one, which is given from the same frame on.
    pub fn apply(&self, solved: &mut SolvedClip, is_whole: bool, earlier: Option<&Poses>) -> Result<()> {
        // A face alone leaves the body to another clip.
        if solved.clip.is_face_alone() && !solved.target.is_own {
            return Ok(());
        }
        let (standing, SolvedClip { lead, target, clip, source, warnings: all_warnings, .. }) =
            (&self.standing, solved);
        match (&self.nodes, &self.bound) {
            (Some((whole, by_node)), _) => *lead = lead.on_whole_skeleton(whole, by_node)?,
            (None, Some(bound)) => lead.bound = BoundRig { puppet: lead.bound.puppet.clone(), ..bound.clone() },
            (None, None) => {}
        }
        let poses = Arc::make_mut(&mut lead.poses);
        self.offsets.iter().for_each(|offset| offset.apply(standing, poses));
        let mut warnings: Vec<_> =
            self.wheels.iter().filter_map(|wheel| wheel.roll(standing, poses, earlier)).collect();
        self.constraints.apply(&standing.rig, poses);
        let looping = match clip.looping {
            _ if source.options.no_loop || !is_whole => Looping::Never,
            true => Looping::Declared,
            false => Looping::IfClosed,
        };
        let drop_from = target.options.scene.ground.as_ref().map(|(ground, _)| {
            let to_scene = target.character().map(facing).unwrap_or_default();
            move |point| ground.cast(to_scene.place(point), to_scene.rotation * -standing.up())
        });
        let terrain = drop_from.as_ref().map(|cast| cast as GroundCast);
        if let Some(physics) = &self.physics {
            physics.bake(standing, poses, looping, terrain);
        }
        warnings.extend(self.chains.bake(standing, poses, looping, terrain, earlier));
        all_warnings.extend(warnings.into_iter().map(|it| it.in_clip(&clip.name).in_file(target.path())));
        Ok(())
    }
}

/// A character's skeleton, standing as its `body` does. Rig text always keeps its own axes and units.
fn standing_rig_of(character: &Character, body: Option<&Body>, profile: Option<&Profile>) -> Result<StandingRig> {
    let (rig, links) = (character.skeleton(), character.links());
    let mut standing =
        StandingRig { numbers: links.iter().map(|link| link.node).collect(), ..StandingRig::new(rig.clone()) };
    let skinned: Vec<_> = (0..links.len()).filter(|&joint| links[joint].in_skin).collect();
    standing.body_roots.retain(|&root| skinned.is_empty() || skinned.iter().any(|&joint| rig.carries(root, joint)));
    // Any machine has something like a spine, which says little of the way that it faces.
    let is_declared = profile.is_some_and(Profile::is_for_creature);
    match body {
        Some(Body::Creature(body)) if is_declared || (body.leg_count() > 0 && !character.is_rig_text()) => {
            (standing.axes, standing.detached) = (body.axes(), body.detached_paws());
        }
        _ if character.is_rig_text() => return Ok(standing),
        Some(Body::Humanoid(body)) => return Ok(StandingRig { numbers: standing.numbers, ..body.standing() }),
        _ => {}
    }
    let heights = character.skin()?.into_iter().map(|vertex| vertex.position.dot(&standing.up()));
    Ok(StandingRig { floor: heights.reduce(f32::min).unwrap_or(standing.floor), ..standing })
}

fn chains(standing: &StandingRig, groups: &[ChainGroup], Known { character, body, profile }: Known) -> Result<Chains> {
    let rig = &standing.rig;
    // Rig text has every tip as a joint, and its mesh says nothing of how thick it is.
    let meshed = character.filter(|character| !groups.is_empty() && !character.is_rig_text());
    let flesh = JointVertices::new(rig, &meshed.map_or(Ok(Vec::new()), Character::skin)?);
    let mut follows = vec![false; rig.joints().len()];
    groups.iter().flat_map(|group| &group.joints).for_each(|&joint| follows[joint] = true);
    let mut capsules = body.and_then(|body| body.humanoid()).map_or_else(
        || flesh.capsules(rig, |joint| !rig.lineage(joint).any(|above| follows[above])),
        Humanoid::capsules,
    );
    let given = profile.map_or(Ok(Vec::new()), |profile| profile.capsules(standing))?;
    capsules.retain(|(joint, _)| given.iter().all(|(own, _)| own != joint));
    capsules.extend(given.into_iter().filter(|(_, capsule)| capsule.radius > 0.0));
    Chains::new(standing, groups, capsules, &flesh.tips(rig))
}
