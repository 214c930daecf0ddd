//! What could be holding a body up on each frame, and the level of the ground that this suggests.

use simba::simd::{SimdBool, SimdPartialOrd};

use super::filtered;
use crate::body::figure::Region;
use crate::body::figure::view::BodyView;
use crate::clip::Clip;
use crate::math::{Frames, Lanes, Vec3, Wide, splat, up_within};
use crate::motion::{Timeline, closure};

/// A body that leaves the ground is back within twice this.
const HALF_FLIGHT_SECONDS: f32 = 0.5;
/// A dip below the ground that is over within twice this is noise.
const HALF_DIP_SECONDS: f32 = 0.12;
/// A body whose lowest point is this near the ground is on it.
const ON_GROUND: f32 = 0.025;
/// One that stands has its hips this far over its lowest foot, and that foot's up at least this near the world's.
const STANDING_HIPS: f32 = 0.7;
const FLAT_FOOT: f32 = 0.9;
/// How high a wrist is when its hand is on the ground.
const WRIST_HEIGHT: f32 = 0.03;

/// Each list has a value for each frame.
pub(super) struct SupportPoints {
    pub timeline: Timeline,
    pub hips: Vec<Vec3>,
    /// By leg: the ankle, at the height of the foot's lowest point.
    pub feet: Vec<Vec<Vec3>>,
    pub wrists: Vec<Vec<Vec3>>,
    /// The height of the body's lowest point.
    pub lowest: Vec<f32>,
    /// The same without jumps and noise.
    pub ground: Vec<f32>,
    /// Whether the body is upright over a flat foot.
    pub standing: Vec<bool>,
}

impl SupportPoints {
    /// Each leg must have a foot.
    pub fn of(view: &BodyView, clip: &Clip) -> Self {
        let figure = view.figure;
        let (floor, per_size) = (splat::<Wide>(figure.floor), splat::<Wide>(figure.size.recip()));
        let measured = |point: Vec3<Wide>| Vec3::new(point.x, point.y - floor, point.z) * per_size;
        let hips = view.each(|block| measured(view.centre(block)));
        let (timeline, _) = closure(view, clip, &hips);

        let (legs, arms) = figure.limbs.split_at(figure.legs().len());
        let feet = Vec::from_iter(legs.iter().map(|leg| {
            view.each(|block| {
                let ankle = view.tip(leg, block);
                measured(Vec3::new(ankle.x, figure.parts[leg.part].pose(view, block).lowest(), ankle.z))
            })
        }));
        let wrists = Vec::from_iter(arms.iter().map(|arm| view.each(|block| measured(view.tip(arm, block)))));
        let lowest: Frames<Wide> = view.each(|block| {
            let mut lowest = feet.iter().map(|foot| foot.blocks()[block].y).fold(splat(f32::MAX), Lanes::at_most);
            // Capture seldom knows how a hand lies, so the wrist stands for it.
            for wrist in &wrists {
                lowest = lowest.at_most(wrist.blocks()[block].y - splat(WRIST_HEIGHT));
            }
            for part in
                figure.parts.iter().filter(|part| !part.probes.is_empty() && !matches!(part.region, Region::End(_)))
            {
                let frame = view.joint(part.joints[0], block);
                if ((part.bottom(&frame) - floor) * per_size).simd_lt(lowest).any() {
                    lowest = lowest.at_most((part.pose_at(frame, view, block).lowest() - floor) * per_size);
                }
            }
            lowest
        });

        let mut standing = vec![false; timeline.frames];
        for (leg, foot) in legs.iter().zip(&feet) {
            let flatness: Frames<Wide> = view.each(|block| up_within(view.turn(leg.last_joint(), block)).y);
            for (frame, stands) in standing.iter_mut().enumerate() {
                let height = foot.get(frame).y;
                *stands |= flatness.get(frame) > FLAT_FOOT
                    && height < lowest.get(frame) + ON_GROUND
                    && hips.get(frame).y > height + STANDING_HIPS;
            }
        }
        let lowest = Vec::from_iter(lowest.iter());
        // A morphological opening takes out the peaks and keeps slopes and steps, and a closing does that for dips.
        let ground = filtered(&lowest, |values| {
            timeline.erode(values, HALF_FLIGHT_SECONDS);
            timeline.dilate(values, HALF_FLIGHT_SECONDS + HALF_DIP_SECONDS);
            timeline.erode(values, HALF_DIP_SECONDS);
        });
        let [feet, wrists] = [feet, wrists].map(|tracks| tracks.iter().map(|track| track.iter().collect()).collect());
        Self { timeline, hips: hips.iter().collect(), feet, wrists, lowest, ground, standing }
    }

    /// The frames on which the body stands, and is not in the air.
    pub fn standing_on_ground(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.timeline.frames)
            .filter(|&frame| self.standing[frame] && (self.lowest[frame] - self.ground[frame]).abs() < ON_GROUND)
    }

    /// Whether a foot is the body's lowest part.
    pub fn is_on_foot(&self, frame: usize) -> bool {
        self.lowest_foot(frame).y < self.lowest[frame] + ON_GROUND
    }

    pub fn lowest_foot(&self, frame: usize) -> Vec3 {
        self.feet.iter().map(|foot| foot[frame]).min_by(|a, b| a.y.total_cmp(&b.y)).unwrap_or_default()
    }
}
