//! A scratch folder for text files, and bakes of them that are played back from the bytes written.

use std::path::PathBuf;

use ikbake::batch::{BakeOptions, Job, bake};
use nalgebra::Vector3;

use super::Player;

pub struct Studio(tempfile::TempDir);

/// The one clip of a bake.
pub struct Take {
    pub player: Player,
    pub clip: String,
    pub warnings: Vec<String>,
}

impl Studio {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn folder(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// A job that plays a script on the built-in figure.
    pub fn script(&self, text: &str) -> Job {
        Job::new([self.file("take.pose", text)])
    }

    /// The job, with a profile that has these lines.
    pub fn with_profile(&self, mut job: Job, lines: &str) -> Job {
        job.profiles = vec![self.file("profile.toml", format!("version = 1\n{lines}"))];
        job
    }

    /// The first error, if there is one.
    pub fn try_bake(&self, job: &Job) -> Result<Take, String> {
        let options = BakeOptions::to(self.0.path().join("out.glb"));
        let report = bake(job, &options, &|_, _| {}).map_err(|error| error.message)?;
        if let Some(error) = report.notes.errors.first() {
            return Err(error.message.clone());
        }
        Ok(Take {
            player: Player::new(&std::fs::read(&options.output).unwrap()),
            clip: report.outputs[0].clips[0].name.clone(),
            warnings: report.notes.warnings.into_iter().map(|warning| warning.message).collect(),
        })
    }

    pub fn bake(&self, job: &Job) -> Take {
        self.try_bake(job).unwrap()
    }
}

impl Take {
    pub fn seconds(&self) -> f64 {
        self.player.duration(&self.clip)
    }

    /// The times of its frames at a rate.
    pub fn times(&self, rate: f64) -> impl Iterator<Item = f64> + use<> {
        (0..=(self.seconds() * rate + 1e-3) as usize).map(move |frame| frame as f64 / rate)
    }

    pub fn positions<S: AsRef<str>>(&self, nodes: &[S], time: f64) -> Vec<Vector3<f64>> {
        let played = self.player.play(Some(&self.clip), time);
        nodes.iter().map(|node| played.position(self.player.node(node.as_ref()))).collect()
    }

    pub fn at(&self, node: &str, time: f64) -> Vector3<f64> {
        self.positions(&[node], time)[0]
    }

    /// How a node has turned in the world since rest.
    pub fn turn(&self, node: &str, time: f64) -> nalgebra::UnitQuaternion<f64> {
        let node = self.player.node(node);
        self.player.play(Some(&self.clip), time).rotation(node) * self.player.play(None, 0.0).rotation(node).inverse()
    }
}
