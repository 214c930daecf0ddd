//! The module under ikbake's npm package. Options come as JSON, and `js/` gives them and the results their types.

mod reply;

use std::path::{Path, PathBuf};

use ikbake::batch::{self, JobFile};
use ikbake::math::Vec3;
use ikbake::{Format, Playback, Progress, SolvedClip};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use self::reply::{Reply, Thrown};

/// A bake makes many short-lived vectors, and Rust's own allocator for WebAssembly is slow.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

type Result<T> = std::result::Result<T, Thrown>;

#[wasm_bindgen]
extern "C" {
    /// What is told of progress.
    #[wasm_bindgen(typescript_type = "{ goesOn(done: number, total: number): boolean }")]
    pub type Listener;

    #[wasm_bindgen(method, js_name = goesOn)]
    fn goes_on(this: &Listener, done: usize, total: usize) -> bool;
}

/// Runs a job with a listener, which may cancel it.
fn watched<T>(file: &JobFile, listener: Listener, work: impl FnOnce(Progress) -> ikbake::Result<T>) -> Result<T> {
    Ok(work(&|done, total| {
        if !listener.goes_on(done, total) {
            file.job.cancel.cancel();
        }
    })?)
}

/// The text of a job file or a profile.
#[wasm_bindgen(js_name = tomlText)]
pub fn toml_text(contents: &str) -> Result<String> {
    Ok(batch::toml_text(serde_json::from_str(contents)?)?)
}

/// Files in memory.
#[wasm_bindgen]
#[derive(Default)]
pub struct Workspace(batch::Workspace);

#[wasm_bindgen]
impl Workspace {
    /// One with no files.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a file.
    pub fn write(&mut self, path: &str, bytes: Vec<u8>) {
        self.0.insert(path, bytes);
    }

    /// Removes a file or a folder.
    pub fn remove(&mut self, path: &str) {
        self.0.remove(path);
    }

    /// Says what files are.
    pub fn sort(&self, paths: Vec<String>) -> Result<Reply> {
        Reply::default().with(&self.0.sort(&Vec::from_iter(paths.into_iter().map(PathBuf::from))))
    }

    /// Lists a file's rigs and clips.
    pub fn inspect(&self, path: &str, profile: Option<String>) -> Result<Reply> {
        Reply::default().with(&self.0.inspect(Path::new(path), profile.as_deref().map(Path::new))?)
    }

    /// Whether a profile names a file.
    #[wasm_bindgen(js_name = isFor)]
    pub fn is_for(&self, profile: &str, path: &str) -> Result<bool> {
        Ok(self.0.profile(Path::new(profile))?.is_for(Path::new(path)))
    }

    /// Makes a job's files.
    pub fn bake(&self, job: &str, listener: Listener) -> Result<Reply> {
        let file = self.job(job)?;
        let mut report = watched(&file, listener, |progress| batch::bake_to_memory(&file.job, &file.bake, progress))?;
        let mut reply = Reply::default().with(&report)?;
        reply.files = report.outputs.iter_mut().map(|output| std::mem::take(&mut output.data)).collect();
        Ok(reply)
    }

    /// Makes a job's playbacks.
    pub fn play(&self, job: &str, listener: Listener) -> Result<Reply> {
        let (file, mut reply) = (self.job(job)?, Reply::default());
        let keep = |character: &str, solved: SolvedClip| self.playback(&file, character, &solved);
        let (clips, notes) = watched(&file, listener, |progress| batch::solve(&file.job, progress, &keep))?;
        let mut played = json!(notes);
        played["clips"] = clips.into_iter().map(|clip| reply.playback(clip)).collect();
        reply.with(&played)
    }

    /// The GLB of a job's first clip.
    pub fn model(&self, job: &str) -> Result<Vec<u8>> {
        let mut file = self.job(job)?;
        file.job.no_physics = true;
        let (_, solved) = first(&file)?;
        Ok(solved.target().export([&solved], Format::Glb)?.to_bytes())
    }

    /// Plays a job's pose script.
    pub fn pose(&self, job: &str) -> Result<Reply> {
        let (file, mut reply) = (self.job(job)?, Reply::default());
        let (character, solved) = first(&file)?;
        let (playback, posing) = (reply.playback(self.playback(&file, &character, &solved)?), solved.posing()?);
        let handles = Value::from_iter(posing.handles().map(|(node, name)| json!({ "node": node, "name": name })));
        reply.with(&json!({ "playback": playback, "refusals": posing.refusals(), "handles": handles }))
    }

    /// The line that brings a node to a point after a job's pose script.
    pub fn reach(&self, job: &str, node: usize, x: f32, y: f32, z: f32) -> Result<Reply> {
        let (commands, residual) = first(&self.job(job)?)?.1.posing()?.reach(node, Vec3::new(x, y, z))?;
        Reply::default().with(&json!({ "commands": commands, "residual": residual }))
    }

    /// The line that takes the figure toward a point after a job's pose script.
    pub fn steer(&self, job: &str, x: f32, y: f32, z: f32) -> Result<String> {
        Ok(first(&self.job(job)?)?.1.posing()?.steer(Vec3::new(x, y, z)))
    }
}

impl Workspace {
    fn job(&self, options: &str) -> Result<JobFile> {
        let mut file = JobFile::from_value(serde_json::from_str(options)?)?;
        file.job.workspace = self.0.clone();
        Ok(file)
    }

    fn playback(&self, file: &JobFile, name: &str, solved: &SolvedClip) -> ikbake::Result<(Value, Playback)> {
        let (playback, file, revision) =
            (solved.playback(file.bake.tolerance)?, solved.target().path(), self.0.revision());
        let about = json!({
            "character": name,
            "file": file,
            "entry": solved.source().entry(),
            "model_key": format!("{revision} {:08x} {}", playback.model_checksum, file.display()),
            "frame_rate": playback.timing.rate(),
            "seconds": playback.timing.duration().abs() as f32,
            "orientation": playback.orientation,
            // As text, so that its numbers have the digits of the command line's.
            "report": serde_json::from_str::<Value>(&batch::to_json(&playback.report)?).unwrap_or_default(),
        });
        Ok((about, playback))
    }
}

/// A job's first clip, with its character's name, unless anything fails.
fn first(file: &JobFile) -> Result<(String, SolvedClip)> {
    let (clips, notes) = batch::solve(&file.job, &|_, _| {}, &|character, solved| Ok((character.to_owned(), solved)))?;
    let error = notes.errors.into_iter().next();
    Ok(error.map_or_else(|| clips.into_iter().next().ok_or(ikbake::Error::new("there is nothing to do")), Err)?)
}
