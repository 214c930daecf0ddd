//! A small model and motions for it, built with the format writers.

use std::path::{Path, PathBuf};

use ikbake::batch::{BakeOptions, Job, bake};
use ikbake_formats::mmd::pmx::*;
use ikbake_formats::mmd::vmd::{BoneKey, MorphKey, Vmd};
use ikbake_formats::mmd::{Index, Name};
use nalgebra::Vector3;
use tempfile::TempDir;

use crate::samples::files::doll::{add_bone, bone, index, skeleton};
pub use crate::samples::files::doll::{moved, turn, turned};
use crate::support::Player;

/// Bakes a job for one character, and returns the file and the warnings, or the first error.
pub fn bake_job(job: &Job) -> Result<(Player, Vec<String>), ikbake::Error> {
    let folder = tempfile::tempdir().unwrap();
    let report = bake(job, &BakeOptions::to(folder.path().join("out.glb")), &|_, _| {})?;
    report.notes.errors.first().cloned().map_or(Ok(()), Err)?;
    let player = Player::new(&std::fs::read(&report.outputs[0].path).unwrap());
    Ok((player, report.notes.warnings.iter().map(ToString::to_string).collect()))
}

pub fn weighted(name: &str, frame: u32, weight: f32) -> MorphKey {
    MorphKey { name: Name::new(name), frame, weight }
}

/// A model in `model/doll.pmx` and a motion in `dance.vmd`, to edit and then bake.
pub struct Doll {
    pub model: Pmx,
    pub motion: Vmd,
    folder: TempDir,
}

impl Doll {
    /// The sample's skeleton, with one triangle that two morphs move.
    pub fn new(keys: impl IntoIterator<Item = BoneKey>) -> Self {
        let motion = Vmd { bones: keys.into_iter().collect(), ..Vmd::default() };
        let mut doll = Self { model: skeleton(), motion, folder: tempfile::tempdir().unwrap() };

        let vertex = |position| Vertex {
            position,
            normal: [0.0, 0.0, -1.0],
            uv: [0.5; 2],
            extra_uvs: Vec::new(),
            weights: Weights::Two([doll.index("頭"); 2], 0.25),
            edge_scale: 1.0,
        };
        doll.model.vertices = [[0.0, 17.0, -1.0], [0.0, 18.0, -1.0], [1.0, 17.0, -1.0]].map(vertex).into();
        doll.model.indices = vec![0, 1, 2];
        doll.model.materials = vec![Material { diffuse: [1.0; 4], index_count: 3, ..Material::default() }];
        for (name, vertex) in [("あ", 0), ("まばたき", 1)] {
            doll.add_morph(name, Offsets::Vertex(vec![VertexOffset { vertex, translation: [0.0, -0.5, 0.25] }]));
        }
        doll
    }

    pub fn add(&mut self, name: &str, parent: &str, position: [f32; 3]) {
        add_bone(&mut self.model, name, parent, position);
    }

    pub fn add_morph(&mut self, name: &str, offsets: Offsets) -> Index {
        self.model.morphs.push(Morph { names: name.into(), panel: 4, offsets });
        Index::new(self.model.morphs.len() as u32 - 1)
    }

    pub fn index(&self, name: &str) -> Index {
        index(&self.model, name)
    }

    pub fn bone(&mut self, name: &str) -> &mut Bone {
        bone(&mut self.model, name)
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> PathBuf {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes both files, and returns the job that plays one on the other.
    pub fn job(&self) -> Job {
        let mut job = Job::new([self.write("dance.vmd", &self.motion.to_bytes().unwrap())]);
        job.model = Some(self.write("model/doll.pmx", &self.model.to_bytes().unwrap()));
        job
    }

    pub fn bake(&self) -> Player {
        bake_job(&self.job()).unwrap().0
    }
}

impl Player {
    /// Where a bone is on a frame of `dance`, in MMD's own space.
    pub fn place(&self, bone: &str, frame: f64) -> Vector3<f64> {
        self.play(Some("dance"), frame / 30.0).position(self.node(bone)).component_mul(&Vector3::new(12.5, 12.5, -12.5))
    }

    /// Its rotation there, as an axis as long as its angle in degrees.
    pub fn turn(&self, bone: &str, frame: f64) -> Vector3<f64> {
        let turn = self.play(Some("dance"), frame / 30.0).rotation(self.node(bone)).scaled_axis().map(f64::to_degrees);
        Vector3::new(-turn.x, -turn.y, turn.z)
    }
}

#[track_caller]
pub fn assert_near(found: Vector3<f64>, expected: impl Into<Vector3<f64>>, within: f64) {
    let expected = expected.into();
    assert!((found - expected).norm() <= within, "{found:?} is not {expected:?}");
}

/// A PMD model of one leg, with its IK.
pub fn leg_pmd() -> Vec<u8> {
    let mut pmd = [&b"Pmd"[..], &1f32.to_le_bytes(), &[0; 276 + 12], &5u16.to_le_bytes()].concat();
    for (name, parent, height) in
        [("センター", -1i16, 8f32), ("左足", 0, 11.0), ("左ひざ", 1, 6.0), ("左足首", 2, 1.0), ("左足ＩＫ", -1, 1.0)]
    {
        let mut field = Name::<20>::new(name).bytes().to_vec();
        field.resize(20, 0);
        pmd.extend([&field[..], &parent.to_le_bytes(), &[0; 5], bytemuck::bytes_of(&[1.0, height, 0.0])].concat());
    }
    // One chain from bone 3 to bone 4, of 40 loops over links 2 and 1. Then empty lists.
    pmd.extend([&[1, 0, 4, 0, 3, 0, 2, 40, 0][..], &0.5f32.to_le_bytes(), &[2, 0, 1, 0], &[0; 8]].concat());
    pmd
}
