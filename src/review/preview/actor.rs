//! A figure that plays a clip, and what is drawn over it.

use nalgebra::Matrix4;

use super::camera::Camera;
use super::canvas::{Canvas, Colour, INK, PAPER};
use super::{Drawable, PreviewOptions};
use crate::clip::Curve;
use crate::document::{Animation, NodeTree};
use crate::math::Vec3;
use crate::review::Fault;
use crate::solve::Contact;
use crate::{Error, Result};

const BONE: Colour = [255, 214, 64];
const GOAL: Colour = [226, 32, 140];
const CONTACT: Colour = [22, 190, 84];

/// What a solver knows of a clip and its file does not, for the overlays.
#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    /// Frames a second.
    pub rate: f32,
    /// For each frame, the goals, in the world of the character's file.
    pub goals: Vec<Vec<Vec3>>,
    /// When nodes are planted. Each `joint` is the index of a node in the file.
    pub contacts: Vec<Contact>,
    /// What is wrong with the clip.
    pub faults: Vec<Fault>,
}

/// A figure playing a clip, from [`Drawable::playing`] or [`Drawable::at_rest`].
#[derive(Debug, Clone)]
pub(crate) struct Actor<'a> {
    pub(super) figure: &'a Drawable<'a>,
    pub(super) animation: Animation,
    /// The node of its file's camera, and that camera's field of view over time.
    pub(super) camera: Option<(usize, Curve)>,
    /// Its goals and contacts, which start empty.
    pub marks: Marks,
}

/// An actor at one time.
pub(super) struct ActorPose {
    time: f32,
    pub tree: NodeTree,
    /// From the world of its file to the set.
    to_set: Matrix4<f32>,
    /// From each node to the set.
    pub world: Vec<Matrix4<f32>>,
}

impl Drawable<'_> {
    /// The figure playing one of [`Self::clips`].
    pub fn playing(&self, clip: usize) -> Result<Actor<'_>> {
        let animation = self.character.document().animation(clip).and_then(|animation| match animation.compressed {
            0 => Ok(animation),
            _ => Err(Error::new("its keys are compressed; export the file again without compression")),
        });
        let name = self.clips().get(clip).map_or("", String::as_str);
        let animation = animation.map_err(|error| error.in_clip(name).in_file(self.character.path()))?;
        let zoomed = self.character.document().main_camera().and_then(|camera| {
            let keys = self.character.document().zoom_keys(clip, &camera)?;
            keys.is_sorted_by_key(|key| key.0).then(|| (camera.node, Curve::linear(keys)))
        });
        let still = self.at_rest();
        Ok(Actor { animation, camera: zoomed.or(still.camera.clone()), ..still })
    }

    /// The figure in its rest pose.
    pub fn at_rest(&self) -> Actor<'_> {
        let camera = self.character.document().main_camera().map(|it| (it.node, Curve::constant(it.yfov)));
        Actor { figure: self, camera, animation: Animation::default(), marks: Marks::default() }
    }
}

impl Actor<'_> {
    /// The length of its clip in seconds.
    pub fn duration(&self) -> f32 {
        self.animation.duration
    }

    /// `scale` is the size on the set of one of its file's units.
    pub(super) fn pose(&self, time: f32, scale: f32) -> ActorPose {
        let (mut tree, to_set) = (self.figure.tree.clone(), self.figure.upright.append_scaling(scale));
        self.animation.apply(time, &mut tree);
        let world = tree.world_matrices().iter().map(|matrix| to_set * matrix).collect();
        ActorPose { time: time.min(self.duration()), tree, to_set, world }
    }

    /// The faults that are at their worst at a `time`, in words.
    pub(super) fn faults_at(&self, time: f32) -> Vec<String> {
        let faults = self.marks.faults.iter().filter(|fault| fault.frame == (time * self.marks.rate).round() as usize);
        faults.map(|fault| format!("{} {:.1} {}", fault.kind, fault.value, fault.kind.limit().1)).collect()
    }

    /// Points on the set that span it.
    pub(super) fn outline(&self, pose: &ActorPose) -> Vec<Vec3> {
        self.figure.outline.iter().flat_map(|part| part.posed(&pose.world)).collect()
    }

    /// Draws the overlays that the options ask for.
    pub(super) fn annotate(&self, canvas: &mut Canvas, camera: &Camera, pose: &ActorPose, options: &PreviewOptions) {
        let pen = (canvas.size[0].min(canvas.size[1]) as f32 / 300.0).max(0.6);
        let place = |node: usize| camera.pixel(pose.world[node].column(3).xyz());
        let frame = pose.time * self.marks.rate;
        if options.skeleton {
            for (radius, colour) in [(pen + 0.7, INK), (pen, BONE)] {
                for &(node, parent) in &self.figure.joints {
                    canvas.line([place(node), place(parent.unwrap_or(node))], radius, colour);
                    canvas.line([place(node); 2], radius + pen, colour);
                }
            }
        }
        if options.contacts {
            let planted = |contact: &&Contact| contact.frames.contains(&(frame.round() as usize));
            for contact in self.marks.contacts.iter().filter(planted).filter(|held| held.joint < pose.world.len()) {
                canvas.line([place(contact.joint); 2], 6.0 * pen, PAPER);
                canvas.line([place(contact.joint); 2], 4.8 * pen, CONTACT);
            }
        }
        if let Some(before) = self.marks.goals.get(frame as usize).filter(|_| options.goals) {
            let after = self.marks.goals.get(frame as usize + 1).filter(|after| after.len() == before.len());
            for (from, to) in before.iter().zip(after.unwrap_or(before)) {
                let goal = pose.to_set * from.lerp(to, frame.fract()).push(1.0);
                canvas.ring(camera.pixel(goal.xyz()), 8.0 * pen, 2.2 * pen, GOAL);
            }
        }
    }
}
