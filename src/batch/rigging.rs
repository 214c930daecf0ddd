//! An actor's whole skeleton, for what acts on that directly: pose scripts, offsets, wheels, node constraints and
//! follow chains.

use std::borrow::Cow;

use super::bodies::{find_body, node_numbers};
use super::job::Job;
use super::reels::Reel;
use super::sink::{Actor, Form, Solved};
use crate::export::Puppet;
use crate::follow::{Chains, Constraints, Flesh, Group, Looping, Terrain};
use crate::import::{Character, Source};
use crate::math::{Placed, Quat, Transform};
use crate::profile::Profile;
use crate::retarget::{Body, Ground, Humanoid};
use crate::rig::{JointId, Rig, Subject};
use crate::script::{self, Offset, Script};
use crate::solve::{Contact, Poses, Solver};
use crate::wheel::Wheel;
use crate::{Error, Result, Warning};

pub(super) struct Rigging {
    subject: Subject,
    humanoid: Option<Humanoid>,
    /// For a character: keys the subject's joints, and has the joint of each node. A bare rig keeps its own puppet.
    nodes: Option<(Puppet, Vec<JointId>)>,
    offsets: Vec<Offset>,
    wheels: Vec<Wheel>,
    constraints: Constraints,
    chains: Chains,
    pub warnings: Vec<Warning>,
}

/// What is known of an actor.
#[derive(Clone, Copy)]
struct Known<'a> {
    character: Option<&'a Character>,
    body: Option<&'a Body>,
    profile: Option<&'a Profile>,
}

impl Rigging {
    /// `None` if nothing in the job needs one.
    pub fn new(job: &Job, reels: &[Reel], actor: &Actor) -> Result<Option<Self>> {
        let reel = &reels[actor.clips[0].reel];
        let (body, profile) = match actor.form {
            Form::Own { rig, .. } => (reel.bodies[rig].as_ref(), reel.profile.as_ref()),
            Form::Character(target) => (Some(&target.body), target.profile.as_ref()),
            Form::Bodiless(bodiless) => (None, bodiless.profile.as_ref()),
        };
        let has_script = actor.clips.iter().any(|clip| reels[clip.reel].source.script().is_some());
        let (constraints, unplayable) =
            actor.form.character().map(Character::constraints).transpose()?.unwrap_or_default();
        let has_constraints = !(constraints.is_empty() && unplayable.is_empty());
        if !(has_script || has_constraints || job.finishes_poses() || profile.is_some_and(Profile::finishes_poses)) {
            return Ok(None);
        }
        let known = Known { character: actor.form.character(), body, profile };
        let rigging = match (&actor.form, reel.source.model()) {
            // A model's own clips need its mesh too, for the shape of its body.
            (Form::Own { .. }, Some(model)) => {
                let character = Character::of_model(model.clone())?;
                let body = find_body(&character, None)?.ok();
                Self::of_character(job, &character, Known { character: Some(&character), body: body.as_ref(), profile })
            }
            _ => match known.character {
                Some(character) => Self::of_character(job, character, known),
                None => {
                    let rig = &reel.source.rigs()[actor.clips[0].rig];
                    let subject =
                        body.and_then(Body::humanoid).map_or_else(|| Subject::new(rig.clone()), Humanoid::subject);
                    Self::of(
                        job,
                        Subject { numbers: node_numbers(rig), floor: 0.0, metres_per_unit: 1.0, ..subject },
                        known,
                    )
                }
            },
        };
        let in_file = |error: Error| error.in_file(actor.form.path());
        let rigging = rigging.map_err(in_file)?;
        let warnings = rigging.warnings.into_iter().map(in_file).chain(unplayable).collect();
        Ok(Some(Self { constraints, warnings, ..rigging }))
    }

    fn of_character(job: &Job, character: &Character, known: Known) -> Result<Self> {
        Self::of(job, character_subject(character, known.body, known.profile)?, known)
    }

    fn of(job: &Job, mut subject: Subject, Known { character, body, profile }: Known) -> Result<Self> {
        let limits = profile.map_or(Ok(Vec::new()), |profile| profile.limits(&subject.rig, body))?;
        subject.rig = subject.rig.with_limits(&limits);
        let in_option = |option: &'static str| {
            move |error: Error| Error { message: format!("{option}: {}", error.message), ..error }
        };
        let mut offsets = Vec::from_iter(profile.map_or(Ok(None), |profile| profile.offset(&subject))?);
        for commands in &job.offsets {
            offsets.push(Offset::new(&script::parse(commands)?, &subject).map_err(in_option("--offset"))?);
        }

        // A job's patterns are for all its characters, so one that lacks the joints only gets a warning.
        let mut warnings = Vec::new();
        let mut has = |option: &str, pattern: &str| {
            subject.matching(pattern).map_err(|why| warnings.push(Error::new(format!("{option}: {why}")))).is_ok()
        };
        let mut wheels = Vec::new();
        for spec in job.wheels.iter().filter(|spec| has("--wheel", &spec.joint)) {
            wheels.extend(spec.find(&subject)?);
        }
        wheels.extend(profile.map_or(Ok(Vec::new()), |profile| profile.wheels(&subject))?);
        let mut groups = character.filter(|_| job.springs).map(Character::springs).unwrap_or_default();
        let lacks_springs = job.springs && groups.is_empty();
        for spec in job.follow.iter().filter(|spec| has("--follow", &spec.from)) {
            groups.push(Group::find(spec, &subject)?);
        }
        groups.extend(profile.map_or(Ok(Vec::new()), |profile| profile.follow(&subject))?);
        warnings.extend(lacks_springs.then(|| Error::new("--springs: it has no spring bones or simulated bodies")));

        let chains = chains(&subject, &groups, Known { character, body, profile })?;
        if chains.is_empty() && !groups.is_empty() {
            warnings.push(Error::new("nothing follows: the joints that were picked have no child and no flesh"));
        }
        let nodes = character.map(|character| {
            let origins: Vec<_> = (0..subject.rig.joints().len()).map(Some).collect();
            (Puppet::for_character(character, &subject.rig, &origins), character.joints_by_node())
        });
        let (humanoid, constraints) = (body.and_then(Body::humanoid).cloned(), Constraints::default());
        Ok(Self { subject, humanoid, nodes, offsets, wheels, constraints, chains, warnings })
    }

    /// Plays the script of `source`, which is the actor's clip `index`, and hands it on. Refused commands join the warnings.
    pub fn play<T>(
        &self,
        job: &Job,
        script: &Script,
        source: &Source,
        index: usize,
        then: impl FnOnce(&Solved) -> Result<(T, Vec<Warning>)>,
    ) -> Result<(T, Vec<Warning>)> {
        let (rig, in_file) = (&self.subject.rig, |error: Error| error.in_file(source.path()));
        let (clip, refused) = script::clip(script, &source.entries()[0].name, &self.subject).map_err(in_file)?;
        let mut poses = job
            .timing_of(&clip)
            .and_then(|timing| Solver::new(rig, &clip, job.solve)?.poses(timing))
            .map_err(in_file)?;
        script::attach(&self.subject, &mut poses);
        let puppet =
            self.nodes.as_ref().map_or_else(|| Cow::Owned(Puppet::for_rig(rig)), |(puppet, _)| Cow::Borrowed(puppet));
        let body = self.humanoid.as_ref().map(|body| body.posed(&poses));
        let solved = Solved { body, ..Solved::plain(index, source, &clip, rig, &puppet, &poses) };
        let (item, warnings) = then(&solved).map_err(in_file)?;
        Ok((item, refused.into_iter().map(in_file).chain(warnings).collect()))
    }

    /// Adds the offsets, turns the wheels and the constrained joints, bakes the chains, and hands the result on.
    ///
    /// The `ground` comes with the way from the actor's file into its space.
    pub fn finish<T>(
        &self,
        job: &Job,
        solved: &Solved,
        ground: Option<(&Ground, Transform)>,
        warnings: &mut Vec<Warning>,
        then: impl FnOnce(&Solved) -> Result<T>,
    ) -> Result<T> {
        let subject = &self.subject;
        let (mut poses, contacts, puppet) = match &self.nodes {
            Some((puppet, by_node)) => {
                let (poses, contacts) =
                    lift(&subject.rig, by_node, solved.puppet, solved.poses, solved.contacts, solved.to_file)?;
                (poses, contacts, Cow::Owned(puppet.alone()))
            }
            None => (solved.poses.clone(), solved.contacts.to_vec(), Cow::Borrowed(solved.puppet)),
        };
        self.offsets.iter().for_each(|offset| offset.apply(subject, &mut poses));
        warnings.extend(self.wheels.iter().filter_map(|wheel| wheel.roll(subject, &mut poses)));
        self.constraints.apply(&subject.rig, &mut poses);
        let looping = match solved.clip.looping {
            _ if job.no_loop => Looping::Never,
            true => Looping::Declared,
            false => Looping::IfClosed,
        };
        let drop_from = ground.map(|(ground, placement)| {
            move |point| ground.cast(placement.place(point), placement.rotation * -subject.up())
        });
        warnings.extend(self.chains.bake(
            subject,
            &mut poses,
            looping,
            drop_from.as_ref().map(|cast| cast as Terrain),
        )?);
        let (rig, to_file) = (&subject.rig, Quat::identity());
        let body = self.humanoid.as_ref().map(|body| body.posed(&poses));
        then(&Solved { rig, puppet: &puppet, poses: &poses, contacts: &contacts, body, to_file, ..*solved })
    }
}

/// Carries the poses and contacts that a puppet keys over to all the joints of its character's skeleton, `rig`.
pub(super) fn lift(
    rig: &Rig,
    by_node: &[JointId],
    puppet: &Puppet,
    poses: &Poses,
    contacts: &[Contact],
    to_file: Quat,
) -> Result<(Poses, Vec<Contact>)> {
    let lifted = |puppet: &Puppet, poses: &Poses| {
        let mut posed = vec![None; by_node.len()];
        puppet.bindings.iter().for_each(|binding| posed[by_node[binding.node]] = Some(binding.joint));
        poses.lifted(rig, &posed, to_file)
    };
    let mut whole = lifted(puppet, poses)?;
    if let Some((puppet, own)) = puppet.followed(rig.name(), poses)? {
        whole.take_joints(rig, lifted(puppet, &own)?);
    }
    let contacts = contacts.iter().filter_map(|contact| {
        let node = puppet.bindings[puppet.binding_for(contact.joint)?].node;
        Some(Contact { joint: by_node[node], ..contact.clone() })
    });
    Ok((whole, contacts.collect()))
}

/// A character's skeleton, standing as its `body` does. Rig text always keeps its own axes and units.
fn character_subject(character: &Character, body: Option<&Body>, profile: Option<&Profile>) -> Result<Subject> {
    let (rig, links) = (character.skeleton(), character.links());
    let mut subject = Subject { numbers: links.iter().map(|link| link.node).collect(), ..Subject::new(rig.clone()) };
    let skinned: Vec<_> = (0..links.len()).filter(|&joint| links[joint].in_skin).collect();
    subject.carriers.retain(|&root| skinned.is_empty() || skinned.iter().any(|&joint| rig.carries(root, joint)));
    // Any machine has something like a spine, which says little of the way that it faces.
    let is_declared = profile.is_some_and(Profile::is_for_creature);
    match body {
        Some(Body::Creature(body)) if is_declared || (body.leg_count() > 0 && !character.is_rig_text()) => {
            (subject.axes, subject.detached) = (body.axes(), body.detached_paws());
        }
        _ if character.is_rig_text() => return Ok(subject),
        Some(Body::Humanoid(body)) => return Ok(Subject { numbers: subject.numbers, ..body.subject() }),
        _ => {}
    }
    let heights = character.skin()?.into_iter().map(|vertex| vertex.position.dot(&subject.up()));
    Ok(Subject { floor: heights.reduce(f32::min).unwrap_or(subject.floor), ..subject })
}

fn chains(subject: &Subject, groups: &[Group], Known { character, body, profile }: Known) -> Result<Chains> {
    let rig = &subject.rig;
    // Rig text has every tip as a joint, and its mesh says nothing of how thick it is.
    let meshed = character.filter(|character| !groups.is_empty() && !character.is_rig_text());
    let flesh = Flesh::new(rig, &meshed.map_or(Ok(Vec::new()), Character::skin)?);
    let mut follows = vec![false; rig.joints().len()];
    groups.iter().flat_map(|group| &group.joints).for_each(|&joint| follows[joint] = true);
    let mut capsules = body.and_then(Body::humanoid).map_or_else(
        || flesh.capsules(rig, |joint| !rig.lineage(joint).any(|above| follows[above])),
        Humanoid::capsules,
    );
    let given = profile.map_or(Ok(Vec::new()), |profile| profile.capsules(subject))?;
    capsules.retain(|(joint, _)| given.iter().all(|(own, _)| own != joint));
    capsules.extend(given.into_iter().filter(|(_, capsule)| capsule.radius > 0.0));
    Chains::new(subject, groups, capsules, &flesh.tips(rig))
}
