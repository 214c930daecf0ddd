//! Handing the goals of an edit on to the fit.

use crate::Result;
use crate::clip::{Clip, PointTrack};
use crate::math::{Frames, Placed};
use crate::rig::Rig;
use crate::solve::solve;

/// The share of the way to straight that a limb goes, at most, to reach for a goal.
const STRAIGHTENING: f32 = 0.5;

/// An edited `clip` whose shins and forearms stretch to their goals, where a knee would have to snap straight.
///
/// It is only for retargeting, which carries no stretch across: the fit sees a foot that stays planted, and lowers the
/// hips to reach it.
pub(crate) fn stretched(rig: &Rig, clip: &Clip) -> Result<Clip> {
    let mut stretched = Clip { goals: Vec::new(), ..clip.clone() };
    let poses = solve(rig, &stretched)?;
    for goal in &clip.goals {
        let (chain, Some(PointTrack::Frames(points))) = (&rig.chains()[goal.chain], &goal.point) else { continue };
        let Some(parent) = rig.joints()[chain.tip].parent else { continue };
        let offsets = Frames::from_fn(points.len(), |frame| {
            let [top, middle, tip] = [chain.links[0], chain.links[1], chain.tip].map(|it| poses.position(it, frame));
            let (lower, reach) = (tip - middle, (tip - top).norm());
            let slack = (STRAIGHTENING * ((middle - top).norm() + lower.norm() - reach)).max(1e-6);
            let further = ((points.get(frame) - top).norm() - reach).max(0.0);
            let left_over = further - slack * (further / slack).tanh();
            poses.world(parent, frame).localize(tip + lower * (left_over / lower.norm().max(1e-9)))
        });
        stretched.translations.retain(|(joint, _)| *joint != chain.tip);
        stretched.translations.push((chain.tip, PointTrack::Frames(offsets)));
    }
    stretched.goals.clone_from(&clip.goals);
    Ok(stretched)
}
