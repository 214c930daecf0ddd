//! A job's files in memory, and what has been opened from them.

use std::any::Any;
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::names::extensions::{has_any, is_input};
use crate::{Files, MemoryFiles, Result, parallel};

/// How many sources, characters and targets stay open.
const MOST_OPENED: usize = 32;

type Opened = (String, Arc<dyn Any + Send + Sync>);

/// Files in memory, which a [`Job`](super::Job)'s paths lead to before they lead to the disk. A model among them may refer
/// to any of them, and to nothing else. Those that were last opened stay open for the next job. It is cheap to clone.
///
/// ```
/// use ikbake::batch::{BakeOptions, JobFile, bake_to_memory};
///
/// let mut file = JobFile::from_value(serde_json::json!({ "sources": ["nod.pose"], "bake": { "bvh": true } }))?;
/// file.job.workspace.insert("nod.pose", "head f 20".into());
/// let baked = bake_to_memory(&file.job, &file.bake, &|_, _| {})?;
/// assert!(baked.outputs[0].data.starts_with(b"HIERARCHY"));
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    pub(super) memory: Arc<MemoryFiles>,
    /// The most recently used comes last.
    opened: Arc<Mutex<Vec<Opened>>>,
    revision: usize,
}

impl Workspace {
    /// Adds a file, or replaces the one at that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: Vec<u8>) {
        // Any other file may be one that is open, or a texture or a buffer of one.
        let path = path.as_ref();
        if !(has_any(path, &["toml", "pose"]) || (is_input(path) && !self.memory.holds(path))) {
            self.close_all();
        }
        Arc::make_mut(&mut self.memory).insert(path, bytes);
    }

    /// Removes a file, or all those in a folder.
    pub fn remove(&mut self, path: impl AsRef<Path>) {
        self.close_all();
        Arc::make_mut(&mut self.memory).remove(path.as_ref());
    }

    /// A number that changes whenever a model among its files may have.
    pub fn revision(&self) -> usize {
        self.revision
    }

    fn close_all(&mut self) {
        (self.opened, self.revision) = (Arc::default(), self.revision + 1);
    }

    /// Its files, if a path leads to them. In WebAssembly there are no others.
    pub(super) fn at(&self, path: &Path) -> Option<Files> {
        (cfg!(target_os = "unknown") || self.memory.holds(path)).then(|| Files(self.memory.clone()))
    }

    /// What `open` makes of a file, or made of it earlier with the same `settings`.
    pub(super) fn open<T: Clone + Send + Sync + 'static>(
        &self,
        path: &Path,
        settings: &dyn Debug,
        open: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !self.memory.holds(path) || has_any(path, &["toml", "pose"]) {
            return open();
        }
        let key = format!("{path:?} {settings:?}");
        let is_it = |(own, value): &mut Opened| *own == key && value.is::<T>();
        let earlier = parallel::lock(&self.opened).extract_if(.., is_it).next();
        let value = earlier.and_then(|(_, value)| value.downcast_ref().cloned()).map_or_else(open, Ok)?;
        let mut opened = parallel::lock(&self.opened);
        if opened.len() >= MOST_OPENED {
            opened.remove(0);
        }
        opened.push((key, Arc::new(value.clone())));
        Ok(value)
    }
}

impl PartialEq for Workspace {
    fn eq(&self, other: &Self) -> bool {
        self.memory == other.memory
    }
}
