//! `ikbake._native`, which the Python package wraps. Options and reports cross as JSON, and arrays as bytes.

mod poses;
mod work;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use ikbake::batch::{self, InspectOptions, JobFile, Workspace, to_json};
use ikbake::{Access, Error, MotionArrays};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use self::poses::Poses;
use self::work::{Work, raise};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What a call has beside the keys of a job file.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    files: Vec<(PathBuf, PyBackedBytes)>,
    force: bool,
    allow_outside_files: bool,
    jobs: Option<NonZeroUsize>,
    progress: Option<Py<PyAny>>,
}

impl Settings {
    fn access(&self) -> Access {
        if self.allow_outside_files { Access::Anywhere } else { Access::OwnFolder }
    }

    fn workspace(&self) -> Workspace {
        let mut workspace = Workspace::default();
        self.files.iter().for_each(|(path, bytes)| workspace.insert(path, bytes.to_vec()));
        workspace
    }

    fn job(&self, options: &str, work: &Work) -> ikbake::Result<JobFile> {
        let mut file = JobFile::from_value(serde_json::from_str(options).map_err(wrong_call)?)?;
        (file.job.workspace, file.job.cancel) = (self.workspace(), work.cancel.clone());
        (file.job.access, file.job.force) = (self.access(), self.force);
        Ok(file)
    }

    fn run<T: Send>(&self, py: Python, task: impl FnOnce(&Work) -> ikbake::Result<T> + Send) -> PyResult<T> {
        work::run(py, self.jobs, self.progress.as_ref(), task)
    }
}

fn wrong_call(cause: serde_json::Error) -> Error {
    Error::usage(cause.to_string())
}

/// The report, and the content of each output if they are kept in memory.
#[pyfunction]
fn bake(py: Python, options: &str, settings: Settings, in_memory: bool) -> PyResult<(String, Vec<Py<PyBytes>>)> {
    let report = settings.run(py, |work| {
        let (file, bake) = (settings.job(options, work)?, if in_memory { batch::bake_to_memory } else { batch::bake });
        bake(&file.job, &file.bake, &|done, total| work.report(done, total))
    })?;
    let json = to_json(&report).map_err(raise)?;
    Ok((json, report.outputs.into_iter().map(|file| PyBytes::new(py, &file.data).unbind()).collect()))
}

/// The errors and warnings, and the poses of each clip on each character.
#[pyfunction]
fn solve(py: Python, options: &str, settings: Settings) -> PyResult<(String, Vec<Poses>)> {
    settings.run(py, |work| {
        let (job, progress) = (settings.job(options, work)?.job, |done, total| work.report(done, total));
        let (poses, notes) = batch::solve(&job, &progress, &|character, solved| Ok(Poses::new(character, &solved)))?;
        Ok((to_json(&notes)?, poses))
    })
}

#[pyfunction]
fn inspect(py: Python, path: PathBuf, settings: Settings) -> PyResult<String> {
    let mut options = InspectOptions::default();
    (options.access, options.workspace) = (settings.access(), settings.workspace());
    settings.run(py, |_| to_json(&batch::inspect(path, &options)?))
}

/// The offsets, the rotations and the root path each come as 32-bit floats, with their shape.
#[pyfunction]
fn arrays_to_bvh(
    py: Python,
    names: Vec<String>,
    parents: Vec<i64>,
    arrays: [(PyBackedBytes, Vec<usize>); 3],
    form: String,
    frame_rate: f32,
) -> PyResult<Vec<u8>> {
    let write = || {
        let floats = |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
        let numbers = arrays.each_ref().map(|(bytes, _)| floats(bytes));
        let [offsets, rotations, root_path] = [0, 1, 2].map(|it| (&numbers[it][..], &arrays[it].1[..]));
        let form = serde_json::from_value(form.into()).map_err(wrong_call)?;
        MotionArrays { names: &names, parents: &parents, offsets, rotations, form, root_path, frame_rate }.to_bvh()
    };
    py.detach(write).map_err(raise)
}

#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| ikbake::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{arrays_to_bvh, bake, inspect, main, solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
