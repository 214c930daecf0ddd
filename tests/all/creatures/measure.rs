//! Measuring a clip in a written file, with the tests' own player.

use std::path::Path;

use ikbake::batch::{BakeOptions, Job, bake};
use ikbake::import::{Access, Character};
use ikbake::math::Vec3;
use ikbake::rig::SkinVertex;
use nalgebra::Matrix4;

use crate::support::Player;

pub struct Baked {
    pub bytes: Vec<u8>,
    pub player: Player,
    pub clip: String,
    /// Frames count at this rate, which starts as 30.
    pub rate: f64,
    character: Character,
    skin: Vec<SkinVertex>,
    rest: Vec<Matrix4<f64>>,
}

impl Baked {
    pub fn of(job: &Job, clip: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let report = bake(job, &BakeOptions::to(folder.path().join("out.glb")), &|_, _| {}).unwrap();
        assert_eq!(report.notes.errors, []);
        Self::open(&report.outputs[0].path, clip)
    }

    pub fn open(path: &Path, clip: &str) -> Self {
        let (bytes, character) = (std::fs::read(path).unwrap(), Character::open(path, Access::default()).unwrap());
        let (player, skin) = (Player::new(&bytes), character.skin().unwrap());
        Self { rest: player.play(None, 0.0).0, bytes, player, clip: clip.into(), rate: 30.0, character, skin }
    }

    pub fn frames(&self) -> usize {
        (self.player.duration(&self.clip) * self.rate + 1.01) as usize
    }

    fn world(&self, frame: usize) -> Vec<Matrix4<f64>> {
        self.player.play(Some(&self.clip), frame as f64 / self.rate).0
    }

    pub fn position(&self, joint: &str, frame: usize) -> Vec3 {
        self.world(frame)[self.player.node(joint)].column(3).xyz().cast()
    }

    pub fn step(&self, joint: &str, frame: usize) -> Vec3 {
        self.position(joint, frame + 1) - self.position(joint, frame)
    }

    /// The angle by which a joint has turned from rest in its parent's frame.
    pub fn bend(&self, joint: &str, frame: usize) -> f64 {
        let rig = self.character.skeleton();
        let (node, parent) = (self.player.node(joint), rig.joints()[rig.joint_named(joint).unwrap()].parent.unwrap());
        let [now, rest] = [Some(self.clip.as_str()), None].map(|clip| {
            let played = self.player.play(clip, frame as f64 / self.rate);
            played.rotation(self.character.links()[parent].node).inverse() * played.rotation(node)
        });
        now.angle_to(&rest)
    }

    /// The height of the lowest vertex that mostly follows a paw, over the lowest of the whole mesh at rest.
    pub fn clearance(&self, paw: &str, frame: usize) -> f32 {
        let floor = self.skin.iter().map(|vertex| vertex.position.y).fold(f32::MAX, f32::min);
        self.vertices(paw, frame).iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min) - floor
    }

    /// The vertices that mostly follow a paw or a hand, without what it holds.
    pub fn vertices(&self, paw: &str, frame: usize) -> Vec<Vec3> {
        let (rig, links, world) = (self.character.skeleton(), self.character.links(), self.world(frame));
        let moves: Vec<_> = links.iter().map(|it| world[it.node] * self.rest[it.node].try_inverse().unwrap()).collect();
        let paw = rig.joint_named(paw).unwrap();
        let shares = |vertex: &SkinVertex| vertex.joints.map(|joint| joint as usize).into_iter().zip(vertex.weights);
        let is_own = |&(joint, _): &(usize, f32)| rig.carries(paw, joint) && links[joint].in_skin;
        let own = self.skin.iter().filter(|it| shares(it).filter(is_own).map(|it| it.1).sum::<f32>() > 0.5);
        let points = own.map(|vertex| {
            shares(vertex)
                .map(|(joint, weight)| (moves[joint] * vertex.position.cast().push(1.0)).xyz().cast::<f32>() * weight)
                .sum()
        });
        points.collect()
    }
}
