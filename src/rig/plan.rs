//! Interleaves FK with a rig's steps, so that a joint's world transform is computed only when it has changed.

use super::{Joint, JointId, Step};

/// One instruction to the solver.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Op {
    /// Computes a joint's world transform from its parent's.
    Update(JointId),
    /// Runs a step, which leaves the world transforms of the joints that it changes up to date, unless it inherits.
    Run(Step),
}

struct Planner<'a> {
    joints: &'a [Joint],
    /// When each joint's world transform was last computed, as a count of such updates. 0 is never.
    updated: Vec<usize>,
    clock: usize,
    ops: Vec<Op>,
}

impl Planner<'_> {
    fn mark_updated(&mut self, joint: JointId) {
        self.clock += 1;
        self.updated[joint] = self.clock;
    }

    /// Updates a joint whose ancestors are up to date, if it is older than its parent.
    fn refresh(&mut self, joint: JointId) {
        if self.updated[joint] <= self.joints[joint].parent.map_or(0, |parent| self.updated[parent]) {
            self.ops.push(Op::Update(joint));
            self.mark_updated(joint);
        }
    }

    /// Brings a joint and its ancestors up to date.
    fn require(&mut self, joint: Option<JointId>) {
        let lineage: Vec<_> = std::iter::successors(joint, |&joint| self.joints[joint].parent).collect();
        lineage.into_iter().rev().for_each(|joint| self.refresh(joint));
    }
}

/// `paths` has the joints of each chain, from its base to its tip.
pub(super) fn plan(joints: &[Joint], chains: &[super::Chain], paths: &[Vec<JointId>], steps: &[Step]) -> Vec<Op> {
    let mut planner = Planner { joints, updated: vec![0; joints.len()], clock: 0, ops: Vec::new() };
    for step in steps {
        let (changed, read) = match step {
            Step::Reach(chain) => (paths[*chain].as_slice(), chains[*chain].goal_joint),
            Step::Orient(joint) => (std::slice::from_ref(joint), None),
            Step::Follow { joint, leader } => (std::slice::from_ref(joint), Some(*leader)),
            Step::NoteTip(chain) => (&[][..], Some(chains[*chain].tip)),
            Step::Inherit(inherit) => {
                planner.updated[inherit.joint] = 0;
                (&[][..], None)
            }
        };
        planner.require(read);
        match step {
            Step::Reach(chain) => planner.require(Some(chains[*chain].tip)),
            _ => planner.require(changed.first().and_then(|&first| joints[first].parent)),
        }
        planner.ops.push(Op::Run(*step));
        changed.iter().for_each(|&joint| planner.mark_updated(joint));
    }
    (0..joints.len()).for_each(|joint| planner.refresh(joint));
    planner.ops
}
