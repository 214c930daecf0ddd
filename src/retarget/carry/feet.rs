//! Suiting the turns of a humanoid's feet and toes to their size.

use simba::simd::SimdComplexField;

use super::turns::Turns;
use crate::body::figure::{Figure, FigureLimb};
use crate::math::{Frames, Lanes, Quat, Vec3, Wide, about, arc, blend, smoothstep, splat, twist_between, unit_or};
use crate::motion::{Motion, Support};
use crate::rig::JointId;

/// How far a long adult foot reaches ahead of the ankle before it bends, on a standard leg.
const USUAL_LEVER: f32 = 0.2;
/// The most that a longer foot is flattened.
const MOST_FLATTENING: f32 = 14f32.to_radians();
/// The most that toes bend to stay out of the ground.
const MOST_TOE_BEND: f32 = 55f32.to_radians();
/// A planted foot's turn is averaged over this long each way: one frame at 30 a second, so that it still lies flat.
const JITTER_SECONDS: f32 = 0.047;

pub(super) fn suit_feet(turns: &mut Turns, motion: &Motion, figure: &Figure) {
    let source = motion.view.figure;
    for ((leg, theirs), support) in figure.legs().iter().zip(source.legs()).zip(&motion.feet) {
        let Some(foot) = leg.end else { continue };
        let their_lever = if source.has_skin { theirs.sole.lever / source.size } else { 0.0 };
        let share = (their_lever.max(USUAL_LEVER) * figure.size / leg.sole.lever.max(1e-9)).min(1.0);
        let own = steadied(turns, foot, motion, support);
        let feet = motion.view.each(|block| tilted(own.blocks()[block], share, motion, theirs, support, block));
        if let Some(toes) = leg.toes {
            // Toes that were keyed on a skin of their own are trusted.
            let is_keyed = source.has_skin && theirs.sole.toe_length > 0.0;
            let length = leg.sole.toe_length / figure.size;
            turns.change(toes, |turns, block, toes| {
                let (foot, before) = (feet.blocks()[block], turns.of(foot, block));
                let toes = foot * before.inverse() * toes;
                if is_keyed || length == 0.0 { toes } else { pressed(foot, toes, length, clearance(support, block)) }
            });
        }
        turns.change(foot, |_, block, _| feet.blocks()[block]);
    }
}

fn clearance(support: &Support, block: usize) -> Wide {
    let height = support.height.blocks()[block] - support.ground.blocks()[block];
    height.at_least(Wide::ZERO) * (Wide::ONE - support.planted.blocks()[block])
}

/// The turns of a foot, smoothed while it is planted. A degree of jitter lifts the ankle by millimetres, which a
/// straight knee turns into many degrees.
fn steadied(turns: &Turns, foot: JointId, motion: &Motion, support: &Support) -> Frames<Quat<Wide>> {
    let (view, timeline) = (&motion.view, &motion.timeline);
    let turns = view.each(|block| turns.of(foot, block));
    let axes = [Vec3::y(), Vec3::z()].map(splat::<Vec3<Wide>>);
    let [ups, aheads] =
        axes.map(|axis| timeline.blur_points(&view.each(|block| turns.blocks()[block] * axis), JITTER_SECONDS));
    view.each(|block| {
        let (turn, up) = (turns.blocks()[block], unit_or(ups.blocks()[block], axes[0]));
        let tilted = arc(turn * axes[0], up) * turn;
        let steady = twist_between(up, tilted * axes[1], aheads.blocks()[block]) * tilted;
        blend(turn, steady, support.planted.blocks()[block])
    })
}

/// A foot's `turn`, with only a `share` of its tilt while its leg stands under the body, near the ground.
/// The whole tilt would lift the heel of a long foot too high for its leg.
fn tilted(
    turn: Quat<Wide>,
    share: f32,
    motion: &Motion,
    leg: &FigureLimb,
    support: &Support,
    block: usize,
) -> Quat<Wide> {
    let (view, up) = (&motion.view, splat::<Vec3<Wide>>(Vec3::y()));
    let own_up = turn * up;
    let tilt = own_up.xz().norm().arc_tangent(own_up.y);
    let drop = (view.position(leg.links[0], block).y - view.tip(leg, block).y) / splat(leg.length);
    let standing = smoothstep(0.3, 0.6, drop) * smoothstep(-0.2, 0.3, own_up.y);
    let excess = tilt * splat(1.0 - share) * standing * smoothstep(0.4, 0.1, clearance(support, block));
    let excess = excess * splat(MOST_FLATTENING) / (excess * excess + splat(MOST_FLATTENING.powi(2))).simd_sqrt();
    about(unit_or(own_up.cross(&up), splat(Vec3::x())), excess) * turn
}

/// Toes of this `length` on a `foot` with this `clearance`. Captured toes flap, so near the ground only the ground bends them.
fn pressed(foot: Quat<Wide>, toes: Quat<Wide>, length: f32, clearance: Wide) -> Quat<Wide> {
    let [up, forward] = [Vec3::y(), Vec3::z()].map(splat::<Vec3<Wide>>);
    let toes = blend(toes, foot, smoothstep(0.08, 0.0, clearance) * smoothstep(-0.3, 0.2, (foot * up).y));
    let (forward, upright) = (toes * forward, (toes * up).y);
    let dip = (-forward.y).at_least(Wide::ZERO).arc_tangent(upright.at_least(splat(0.05)));
    let pressure = smoothstep(2.0 * length + 0.03, 0.0, clearance) * smoothstep(-0.3, 0.2, upright);
    toes * about(splat(Vec3::x()), -dip.at_most(splat(MOST_TOE_BEND)) * pressure)
}
