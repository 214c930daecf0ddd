//! The order in which MMD applies append bones and solves chains, as a rig's steps.

use crate::rig::{Chain, Inherit, JointId, Step};
use crate::{Error, Result};

/// The most steps for one model.
const MOST_STEPS: usize = 50_000;

/// When MMD poses a bone. The pass after physics runs here, before any is simulated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stage {
    pub after_physics: bool,
    pub layer: i32,
}

impl Stage {
    pub const FIRST: Self = Self { after_physics: false, layer: i32::MIN };
}

/// `stages` is by joint. `chains` are in the file's order, and each of `inherits` comes after its source's.
///
/// MMD places an effector in the effector's own stage, and moves it again only for a chain that it is
/// part of. So a toe's chain first aims from where the toe was before the leg was solved.
pub(super) fn schedule(stages: &[Stage], chains: &[Chain], inherits: &[Inherit]) -> Result<Vec<Step>> {
    let stage_of = |chain: usize| stages[chains[chain].goal_joint.unwrap_or(0)];
    let mut order: Vec<_> = (0..chains.len()).collect();
    order.sort_by_key(|&chain| stage_of(chain));

    let mut steps: Vec<_> = inherits.iter().copied().map(Step::Inherit).collect();
    let (mut noted, mut solved) = (vec![false; chains.len()], vec![false; stages.len()]);
    for (place, &id) in order.iter().enumerate() {
        for &waiting in &order[place..] {
            if stages[chains[waiting].tip] <= stage_of(id) && !std::mem::replace(&mut noted[waiting], true) {
                steps.push(Step::NoteTip(waiting));
            }
        }
        steps.push(Step::Reach(id));

        let is_member = |joint: JointId| joint == chains[id].tip || chains[id].links.contains(&joint);
        order[place + 1..]
            .iter()
            .filter(|&&later| is_member(chains[later].tip))
            .for_each(|&later| noted[later] = false);
        let mut changed = vec![false; stages.len()];
        chains[id].links.iter().for_each(|&link| (changed[link], solved[link]) = (true, true));
        // Inheriting again would undo what a chain has made of its link.
        for inherit in inherits.iter().filter(|inherit| !solved[inherit.joint]) {
            if changed[inherit.source] {
                changed[inherit.joint] = true;
                steps.push(Step::Inherit(*inherit));
            }
        }
        if steps.len() > MOST_STEPS {
            return Err(Error::new(format!("its IK chains and append bones need over {MOST_STEPS} steps a frame")));
        }
    }
    Ok(steps)
}
