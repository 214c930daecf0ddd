//! Running a call on other threads, while the caller's own watches for Ctrl-C and reports progress.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use ikbake::{Cancel, Error};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 1024;

/// What a task shares with the thread that waits for it.
#[derive(Default)]
pub struct Work {
    pub cancel: Cancel,
    /// The clips that are done and their total, unless Python has been told.
    news: Mutex<Option<(usize, usize)>>,
}

impl Work {
    pub fn report(&self, done: usize, total: usize) {
        *self.news.lock().unwrap_or_else(PoisonError::into_inner) = Some((done, total));
    }

    fn watch(&self, py: Python, progress: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let news = self.news.lock().unwrap_or_else(PoisonError::into_inner).take();
        progress.zip(news).map_or(Ok(()), |(progress, news)| progress.call1(py, news).map(drop))
    }
}

/// Runs a `task` without the GIL. An exception from a signal handler or from `progress` cancels it.
pub fn run<T: Send>(
    py: Python,
    threads: Option<NonZeroUsize>,
    progress: Option<&Py<PyAny>>,
    task: impl FnOnce(&Work) -> ikbake::Result<T> + Send,
) -> PyResult<T> {
    // A pool that outlived the call would have no threads in a child of `fork`, which would then wait for ever.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, |it| it.get().min(MOST_THREADS))).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(format!("cannot start threads: {cause}")))?;
    let work = &Work::default();
    let result = py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(task(work)));
            loop {
                let result = receiver.recv_timeout(WATCH_INTERVAL);
                // A daemon thread cannot attach once Python is shutting down.
                let watched = Python::try_attach(|py| work.watch(py, progress));
                watched.unwrap_or(Ok(())).inspect_err(|_| work.cancel.cancel())?;
                // If the task panicked, the scope does so too as it ends.
                if !matches!(result, Err(mpsc::RecvTimeoutError::Timeout)) {
                    return PyResult::Ok(result.unwrap_or_else(|lost| Err(Error::new(lost.to_string()))));
                }
            }
        })
    });
    result?.map_err(raise)
}

/// The error as an `ikbake.Error`.
pub fn raise(error: Error) -> PyErr {
    let note = serde_json::json!(error).to_string();
    Python::attach(|py| {
        let note = py.import("json")?.call_method1("loads", (note,))?;
        Ok(PyErr::from_value(py.import("ikbake")?.call_method1("Error", ([note],))?))
    })
    .unwrap_or_else(|failure| failure)
}
