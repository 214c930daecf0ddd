//! Working out a rest pose from frames of motion, for a take or a character that has no usable one.

pub(super) mod figure;
pub(super) mod ground;
mod t_pose;

pub(super) use t_pose::t_pose;
