//! Taking the snapshot of a solved clip.

use std::collections::HashMap;
use std::sync::Arc;

use super::rigged::BoundPoses;
use super::solved::SolvedClip;
use crate::Result;
use crate::export::{Binding, Puppet};
use crate::import::Character;
use crate::math::{Quat, transform};
use crate::names::name_of;
use crate::parallel::lock;
use crate::review::snapshot::{Header, Recorded, Snapshot, skin_shapes};
use crate::rig::Rig;
use crate::solve::{Driven, Poses};

impl SolvedClip {
    /// Its poses in a form that displays as text, to keep and to compare with later.
    ///
    /// ```
    /// # use ikbake::{Source, Target, review::snapshot::{Margin, Snapshot}};
    /// # let walk = Source::open("samples/moves.motn")?.find("walk")?;
    /// # let walk = Target::own_rig(&walk, Default::default())?.play(&walk)?;
    /// let text = walk.snapshot()?.to_string();
    /// let stored = Snapshot::parse(text.as_bytes())?;
    /// assert!(walk.snapshot()?.changes_since(&stored, Margin::default()).is_empty());
    /// # Ok::<(), ikbake::Error>(())
    /// ```
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut windows = self.windows().map(|window| window?.snapshot_of_poses());
        let mut whole = windows.next().unwrap_or_else(|| self.snapshot_of_poses())?;
        windows.try_for_each(|next| next.map(|next| whole.append(&next)))?;
        Ok(whole)
    }

    fn snapshot_of_poses(&self) -> Result<Snapshot> {
        let (target, lead) = (&self.target, &self.lead);
        let header = Header {
            source: name_of(self.source.source.path()),
            clip: self.clip.name.clone(),
            onto: target.rigged().map(|_| name_of(target.path())),
            ..Header::default()
        };
        let joints = match target.rigged() {
            Some(rigged) => character_joints(&rigged.character, &lead.bound.puppet, &lead.poses),
            None => own_joints(target.character(), &lead.bound.rig, &lead.bound.puppet),
        };
        let mut snapshot = self.record(header, target.character(), joints, lead)?;
        for other in &self.others {
            let Some((name, partner)) = &other.partner else { continue };
            let joints = character_joints(&partner.character, &other.poses.bound.puppet, &other.poses.poses);
            snapshot.absorb(name, self.record(Header::default(), Some(&partner.character), joints, &other.poses)?);
        }
        Ok(snapshot)
    }

    fn record(
        &self,
        header: Header,
        character: Option<&Character>,
        (mut joints, owners): Joints,
        of: &BoundPoses,
    ) -> Result<Snapshot> {
        if let Some(character) = character {
            let key = (character.path().to_owned(), owners);
            let known = lock(&self.target.skins).get(&key).cloned();
            // No lock is held while the mesh is skinned, so two threads may both measure it.
            let shapes: Arc<[_]> = match known {
                Some(shapes) => shapes,
                None => skin_shapes(&character.skin()?, &key.1, joints.len()).into(),
            };
            joints.iter_mut().zip(shapes.iter()).for_each(|(joint, &shape)| joint.skin = shape);
            lock(&self.target.skins).insert(key, shapes);
        }
        Ok(Snapshot::take(header, joints, &of.bound.rig, &of.poses, of.bound.to_file))
    }
}

/// The joints that are recorded, and the one that each joint of a character's skeleton goes along with.
type Joints = (Vec<Recorded>, Vec<Option<usize>>);

fn own_joints(character: Option<&Character>, rig: &Rig, puppet: &Puppet) -> Joints {
    let joints = puppet.bindings.iter().map(|binding| Recorded {
        name: rig.joints()[binding.joint].name.clone(),
        parent: binding.above,
        rest: transform(rig.rest_position(binding.joint), Quat::identity()),
        posed: Some(binding.joint),
        skin: None,
    });
    let mut owners = Vec::<Option<usize>>::new();
    if let Some(character) = character {
        let by_node: HashMap<_, _> = puppet.bindings.iter().map(|binding| binding.node).zip(0..).collect();
        for (joint, link) in character.skeleton().joints().iter().zip(character.links()) {
            owners.push(by_node.get(&link.node).copied().or(joint.parent.and_then(|parent| owners[parent])));
        }
    }
    (joints.collect(), owners)
}

/// Every joint of the skin is listed, so that an edit to one that no clip moves shows too.
fn character_joints(character: &Character, puppet: &Puppet, poses: &Poses) -> Joints {
    let (skeleton, links) = (character.skeleton(), character.links());
    let mut posed = vec![None; links.len()];
    let moves = |binding: &&Binding| binding.indirect || poses.driven()[binding.joint] != Driven::default();
    puppet.bindings.iter().filter(moves).for_each(|binding| posed[binding.node] = Some(binding.joint));
    let has_skin = links.iter().any(|link| link.in_skin);
    let mut listed = Vec::from_iter(links.iter().map(|link| link.in_skin || !has_skin));
    for joint in (0..links.len()).filter(|&joint| posed[links[joint].node].is_some()) {
        skeleton.lineage(joint).for_each(|above| listed[above] = true);
    }

    let (mut joints, mut owners) = (Vec::new(), Vec::<Option<usize>>::new());
    for (index, (joint, link)) in skeleton.joints().iter().zip(links).enumerate() {
        let parent = joint.parent.and_then(|parent| owners[parent]);
        if !listed[index] {
            owners.push(parent);
            continue;
        }
        owners.push(Some(joints.len()));
        let name = if joint.name.is_empty() { format!("node{}", link.node) } else { joint.name.clone() };
        joints.push(Recorded { name, parent, rest: skeleton.rest_world()[index], posed: posed[link.node], skin: None });
    }
    (joints, owners)
}
