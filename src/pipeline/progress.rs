//! Following long work, and stopping it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, ErrorKind, Result};

/// Told how many clips or frames are done and how many there are, from any thread, as work goes on.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Stops long work before its next clip or frame. Clones share one switch, so any thread may hold one, and so may
/// the [`Progress`] callback.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes the work fail with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error { kind: ErrorKind::Cancelled, ..Error::new("the work was cancelled") });
        }
        Ok(())
    }
}

impl PartialEq for Cancel {
    fn eq(&self, other: &Self) -> bool {
        self.check() == other.check()
    }
}
