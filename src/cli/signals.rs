//! Leaving no temporary file behind when told to stop.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// From now on, Ctrl-C and `kill` delete unfinished outputs first, and a limit on file size is an ordinary write error.
pub fn watch() {
    let watched = [SIGINT, SIGTERM, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
    // Without this, outputs are still whole.
    let Ok(mut signals) = Signals::new(watched) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            // Dying of the signal, not exiting, is what stops a shell's loop too.
            ikbake::batch::abandon_outputs(|| drop(emulate_default_handler(signal)));
        }
    });
}

/// Whether the parent asked for a signal to be ignored, as a shell does for a job in the background.
/// Only Linux tells that without `unsafe`.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (signal - 1)) & 1 == 1)
}
