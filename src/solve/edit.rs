//! Changes to poses that are already solved, for the passes that follow the solver.

use super::{Driven, Poses, Reached};
use crate::math::{Quat, Transform, Wide, advanced_transform, mix, splat, transform};
use crate::rig::{JointId, Rig};

/// One joint on the four frames of a block, as [`Poses::edit`] offers it for a change.
pub(crate) struct Editing<'a> {
    pub block: usize,
    /// Its place among the joints being edited.
    pub index: usize,
    /// Its transform in its parent's frame.
    pub local: Transform<Wide>,
    /// Its parent's world transform, with the edits so far.
    pub parent: Transform<Wide>,
    /// Every joint's world transform, of which those that this edit does not move are to be trusted.
    pub world: &'a [Transform<Wide>],
}

impl Poses {
    /// Gives some of `rig`'s joints new local transforms, and carries along all that hangs from them.
    ///
    /// Their rotations count as driven from then on, and so do their positions if `moves`.
    pub(crate) fn edit(
        &mut self,
        rig: &Rig,
        joints: &[JointId],
        moves: bool,
        mut change: impl FnMut(Editing) -> Transform<Wide>,
    ) {
        let count = self.driven.len();
        let (mut places, mut affected) = (vec![None; count], vec![false; count]);
        for (index, &joint) in joints.iter().enumerate() {
            places[joint] = Some(index);
            self.driven[joint] = Driven { rotation: true, translation: moves || self.driven[joint].translation };
        }
        let mut order = Vec::new();
        for (joint, spec) in rig.joints().iter().enumerate() {
            affected[joint] = places[joint].is_some() || spec.parent.is_some_and(|parent| affected[parent]);
            order.extend(affected[joint].then_some((joint, spec.parent)));
        }
        let mut locals = Vec::new();
        for (block, world) in self.spans.iter_mut().flat_map(|span| span.world.chunks_exact_mut(count)).enumerate() {
            locals.clear();
            locals.extend(order.iter().map(|&(joint, _)| rig.to_local(joint, world)));
            for (&(joint, parent), &local) in order.iter().zip(&locals) {
                let parent = parent.map_or(Transform::identity(), |parent| world[parent]);
                let local = places[joint].map_or(local, |index| change(Editing { block, index, local, parent, world }));
                world[joint] = parent * local;
                world[joint].rotation.renormalize_fast();
            }
        }
    }

    /// Moves every joint alike, by a transform of the world for each block. Goals stay where they were.
    pub(crate) fn carry(&mut self, of_block: impl Fn(usize) -> Transform<Wide>) {
        for block in 0..self.timing.blocks() {
            let carried = of_block(block);
            self.block_mut(block).iter_mut().for_each(|joint| *joint = carried * *joint);
        }
    }

    /// What a player shows halfway from each frame to the next. It blends each joint on its own, so a fast limb cuts corners.
    pub(crate) fn halfway(&self, rig: &Rig) -> Self {
        Self::placed(self.timing, self.driven.clone(), |block, world| {
            for joint in 0..world.len() {
                let now = rig.to_local(joint, self.block(block));
                let next = (block + 1 < self.timing.blocks()).then(|| rig.to_local(joint, self.block(block + 1)));
                let between = mix(&now, &advanced_transform(&now, next.as_ref()), splat(0.5));
                world[joint] = rig.to_world(joint, &between, world);
            }
        })
    }

    /// Takes the joints of `other`, which has the same frames and rig. Those that only these poses drive keep their own turns.
    pub(crate) fn take_joints(&mut self, rig: &Rig, mut other: Self) {
        let own: Vec<_> = (0..self.driven.len())
            .filter(|&joint| self.driven[joint].rotation && !other.driven[joint].rotation)
            .collect();
        other.edit(rig, &own, false, |at| rig.to_local(own[at.index], self.block(at.block)));
        self.spans.iter_mut().zip(other.spans).for_each(|(span, other)| span.world = other.world);
        self.driven = other.driven;
    }

    /// The same motion on a whole skeleton, turned by `to_skeleton` into its axes.
    ///
    /// `posed` has, for each of the skeleton's joints, the one here that stands for it. The others go along at rest.
    pub(crate) fn lifted(&self, skeleton: &Rig, posed: &[Option<JointId>], to_skeleton: Quat) -> crate::Result<Self> {
        super::check_size(self.timing, posed.len())?;
        let turn: Transform<Wide> = splat(transform(Default::default(), to_skeleton));
        let driven = posed.iter().map(|posed| posed.map_or_else(Driven::default, |posed| self.driven[posed]));
        let mut lifted = Self::placed(self.timing, driven.collect(), |block, world| {
            for (joint, (spec, posed)) in skeleton.joints().iter().zip(posed).enumerate() {
                world[joint] = match posed {
                    Some(posed) => turn * self.block(block)[*posed],
                    None => skeleton.to_world(joint, &splat(spec.rest), world),
                };
            }
        });
        for (span, own) in lifted.spans.iter_mut().zip(&self.spans) {
            span.reached.extend(own.reached.iter().map(|it| Reached { goal: turn.rotation * it.goal, ..*it }));
        }
        let limited_frames = posed.iter().map(|posed| posed.map_or(0, |posed| self.limited_frames[posed])).collect();
        Ok(Self { chain_count: self.chain_count, limited_frames, morphs: self.morphs.clone(), ..lifted })
    }
}
