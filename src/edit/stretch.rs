//! Handing the goals of an edit on to the fit.

use crate::Result;
use crate::clip::{Clip, PointTrack};
use crate::math::{Frames, Placed};
use crate::rig::Rig;
use crate::solve::{FRAMES_AT_ONCE, SolveOptions, Solver};

/// The share of the way to straight that a limb goes, at most, to reach for a goal.
const STRAIGHTENING: f32 = 0.5;

/// An edited `clip` whose shins and forearms stretch to their goals, where a knee would have to snap straight.
///
/// It is only for retargeting, which carries no stretch across: the fit sees a foot that stays planted, and lowers the
/// hips to reach it.
pub(crate) fn stretched(rig: &Rig, clip: &Clip) -> Result<Clip> {
    let mut stretched = Clip { goals: Vec::new(), ..clip.clone() };
    let (solver, frames) = (Solver::new(rig, &stretched, SolveOptions::default())?, clip.timing.frames());
    let mut offsets = vec![Vec::new(); clip.goals.len()];
    for first in (0..frames).step_by(FRAMES_AT_ONCE) {
        let poses = solver.poses_in(clip.timing, first..frames.min(first + FRAMES_AT_ONCE))?;
        for (goal, offsets) in clip.goals.iter().zip(&mut offsets) {
            let (chain, Some(PointTrack::Frames(points))) = (&rig.chains()[goal.chain], &goal.point) else { continue };
            let Some(parent) = rig.joints()[chain.tip].parent else { continue };
            offsets.extend((0..poses.timing().frames()).map(|frame| {
                let [top, middle, tip] =
                    [chain.links[0], chain.links[1], chain.tip].map(|it| poses.position(it, frame));
                let (lower, reach) = (tip - middle, (tip - top).norm());
                let slack = (STRAIGHTENING * ((middle - top).norm() + lower.norm() - reach)).max(1e-6);
                let further = ((points.get(first + frame) - top).norm() - reach).max(0.0);
                let left_over = further - slack * (further / slack).tanh();
                poses.world(parent, frame).localize(tip + lower * (left_over / lower.norm().max(1e-9)))
            }));
        }
    }
    for (goal, offsets) in clip.goals.iter().zip(offsets).filter(|(_, offsets)| !offsets.is_empty()) {
        let tip = rig.chains()[goal.chain].tip;
        stretched.translations.retain(|(joint, _)| *joint != tip);
        stretched.translations.push((tip, PointTrack::Frames(Frames::from_fn(frames, |frame| offsets[frame]))));
    }
    stretched.goals.clone_from(&clip.goals);
    Ok(stretched)
}
