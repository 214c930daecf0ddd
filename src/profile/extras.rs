//! What a profile says of follow chains, wheels, capsules and pose commands.

use toml::Spanned;

use super::Profile;
use crate::Result;
use crate::follow::ChainGroup;
use crate::math::{Placed, Quat, Vec3};
use crate::rig::{Bone, Capsule, JointId, StandingRig};
use crate::script::{self, Offset, Script};
use crate::wheel::Wheel;

impl Profile {
    fn with_script<T>(&self, commands: &Spanned<String>, then: impl FnOnce(&Script) -> Result<T>) -> Result<T> {
        let result = script::parse(commands.get_ref()).and_then(|script| then(&script));
        result.map_err(|error| self.text.error(commands.span(), format!("in these commands, {}", error.message)))
    }

    /// Checks all that can be checked without a skeleton.
    pub(super) fn check_extras(&self) -> Result<()> {
        for chain in &self.contents.follow {
            chain.get_ref().fault().map_or(Ok(()), |fault| Err(self.text.error(chain.span(), fault)))?;
        }
        let mut scripts = self.contents.offset.iter().chain(&self.contents.reference_pose);
        scripts.try_for_each(|commands| self.with_script(commands, |_| Ok(())))
    }

    /// Whether it asks for anything to be done to solved poses.
    pub fn finishes_poses(&self) -> bool {
        self.contents.offset.is_some() || !self.contents.follow.is_empty() || !self.contents.wheel.is_empty()
    }

    /// Whether it has commands for [`Self::reference_pose`].
    pub(crate) fn has_reference_pose(&self) -> bool {
        self.contents.reference_pose.is_some()
    }

    /// The further turns that its commands give to a humanoid's bones once they are in the T-pose.
    pub(crate) fn reference_pose(&self, standing: &StandingRig) -> Result<Vec<(Bone, Quat)>> {
        let commands = self.contents.reference_pose.as_ref();
        commands.map_or(Ok(Vec::new()), |commands| {
            self.with_script(commands, |script| script::reference_turns(script, standing))
        })
    }

    /// What it adds to every frame.
    pub(crate) fn offset(&self, standing: &StandingRig) -> Result<Option<Offset>> {
        let commands = self.contents.offset.as_ref();
        commands.map(|commands| self.with_script(commands, |script| Offset::new(script, standing))).transpose()
    }

    /// Its follow chains.
    pub(crate) fn follow(&self, standing: &StandingRig) -> Result<Vec<ChainGroup>> {
        self.contents
            .follow
            .iter()
            .map(|chain| self.about(chain, ChainGroup::find(chain.get_ref(), standing)))
            .collect()
    }

    /// Its wheels.
    pub(crate) fn wheels(&self, standing: &StandingRig) -> Result<Vec<Wheel>> {
        let wheels = self.contents.wheel.iter().map(|wheel| self.about(wheel, wheel.get_ref().find(standing)));
        wheels.collect::<Result<Vec<_>>>().map(|wheels| wheels.concat())
    }

    /// The capsules that it gives to joints: one toward each child, or a ball if there is none.
    pub(crate) fn capsules(&self, standing: &StandingRig) -> Result<Vec<(JointId, Capsule)>> {
        let mut capsules = Vec::new();
        for (name, entry) in &self.contents.capsules {
            let joint = standing.joint(name.get_ref()).map_err(|message| self.text.error(name.span(), message))?;
            let radius = Some(*entry.get_ref()).filter(|radius| (0.0..1e6).contains(radius));
            let radius = radius.ok_or_else(|| self.text.error(entry.span(), "a radius must be a number from 0 up"))?;
            let children = standing.rig.joints().iter().filter(|child| child.parent == Some(joint));
            let mut ends: Vec<_> = children.map(|child| child.rest.position()).collect();
            ends.resize(ends.len().max(1), Vec3::zeros());
            capsules.extend(ends.into_iter().map(|end| (joint, Capsule { ends: [Vec3::zeros(), end], radius })));
        }
        Ok(capsules)
    }
}
