//! The `[limits]` table of a profile.

use serde::Deserialize;
use toml::Spanned;

use super::numbered::no_joint;
use super::{Profile, bone_names};
use crate::Result;
use crate::body::Body;
use crate::error::suggestion;
use crate::math::{Placed, Vec3, unit_or};
use crate::rig::{Bone, JointId, Limit, Range, Rig};

/// Degrees. Which keys are present decides the kind of limit.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitEntry {
    hinge: Option<[f32; 3]>,
    range: Option<[f32; 2]>,
    cone: Option<f32>,
    twist: Option<[f32; 2]>,
    x: Option<[f32; 2]>,
    y: Option<[f32; 2]>,
    z: Option<[f32; 2]>,
}

impl Profile {
    /// Its limits, by joint of a skeleton. The `body` that was found in that, if any, gives it VRM bones and axes.
    pub(crate) fn limits(&self, rig: &Rig, body: Option<&Body>) -> Result<Vec<(JointId, Limit)>> {
        let entries = self.contents.limits.iter().map(|(key, entry)| {
            let joint = self.limited_joint(rig, body, key)?;
            let limit = entry.get_ref().to_limit(rig, body, joint);
            Ok((joint, limit.map_err(|message| self.text.error(entry.span(), message))?))
        });
        entries.collect()
    }

    /// A key is a VRM bone or a joint's own name.
    fn limited_joint(&self, rig: &Rig, body: Option<&Body>, key: &Spanned<String>) -> Result<JointId> {
        let name = key.get_ref();
        if let Some(&joint) = Bone::named(name).and_then(|bone| body?.humanoid()?.map().bones.get(&bone)) {
            return Ok(joint);
        }
        match rig.joints_called(name)[..] {
            [joint] => Ok(joint),
            [] => {
                if suggests_a_bone(name, rig) {
                    self.bone(key)?;
                }
                self.about(key, Err(no_joint(rig, name)))
            }
            _ => {
                let way_out = "give its VRM bone instead, or rename it in the file";
                Err(self.text.error(key.span(), format!("several joints are called `{name}`; {way_out}")))
            }
        }
    }
}

/// Whether a word that names no joint is more like a VRM bone than like any joint.
fn suggests_a_bone(word: &str, rig: &Rig) -> bool {
    let bones = bone_names();
    let (bones, joints) = (|| bones.iter().map(String::as_str), rig.joints().iter().map(|joint| joint.name.as_str()));
    let hint = suggestion(word, bones());
    !hint.is_empty() && hint == suggestion(word, bones().chain(joints))
}

impl LimitEntry {
    fn to_limit(&self, rig: &Rig, body: Option<&Body>, joint: JointId) -> std::result::Result<Limit, &'static str> {
        let per_axis = self.x.or(self.y).or(self.z).is_some();
        match (self.hinge, self.range, self.cone, self.twist, per_axis) {
            (Some(axis), _, None, None, false) => {
                let axis = rig.rest_world()[joint].rotation.inverse()
                    * body.map(Body::axes).unwrap_or_default()
                    * Vec3::from(axis);
                let axis = axis.try_normalize(1e-6).filter(|axis| axis.sum().is_finite());
                Ok(Limit::Hinge { axis: axis.ok_or("a hinge's axis needs a direction")?, range: range(self.range)? })
            }
            (None, None, cone, twist, false) if cone.is_some() || twist.is_some() => {
                let swing = Some(cone.unwrap_or(180.0)).filter(|&cone| cone >= 0.0);
                let swing = swing.ok_or("a cone's angle cannot be negative")?.min(180.0).to_radians();
                Ok(Limit::ConeTwist { axis: bone_direction(rig, body, joint), swing, twist: range(twist)? })
            }
            (None, None, None, None, true) => Ok(Limit::PerAxis([range(self.x)?, range(self.y)?, range(self.z)?])),
            _ => Err("a limit has `hinge` and `range`, or `cone` and `twist`, or any of `x`, `y` and `z`"),
        }
    }
}

fn range(degrees: Option<[f32; 2]>) -> std::result::Result<Range, &'static str> {
    match degrees {
        None => Ok(Range::FULL_TURN),
        Some([min, max]) if -360.0 <= min && min <= max && max <= 360.0 => {
            Ok(Range::new(min.to_radians(), max.to_radians()))
        }
        Some(_) => Err("a range is [least, most], in degrees from -360 to 360"),
    }
}

/// In its joint's frame. A bone runs toward the next one, and the last goes on from the one before.
fn bone_direction(rig: &Rig, body: Option<&Body>, joint: JointId) -> Vec3 {
    let own = rig.joints()[joint].rest;
    let bones = body.and_then(Body::humanoid).into_iter().flat_map(|body| body.map().bones.values());
    let in_chains =
        body.and_then(Body::creature).into_iter().flat_map(|body| body.chains()).flat_map(|chain| &chain.joints);
    let bodiless = (joint..rig.joints().len()).filter(|_| body.is_none());
    let mut candidates = bones.chain(in_chains).copied().chain(bodiless);
    let along = match candidates.find(|&other| other != joint && rig.carries(joint, other)) {
        Some(next) => rig.rest_world()[joint].localize(rig.rest_position(next)),
        None => own.rotation.inverse() * own.position(),
    };
    unit_or(along, Vec3::y())
}
