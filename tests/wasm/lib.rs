//! Lets JavaScript call the example `bytes_to_glb`. Its inputs and its result pass through one buffer.

#[expect(dead_code, reason = "its `main` is for the command line")]
#[path = "../../examples/bytes_to_glb.rs"]
mod example;

use std::sync::Mutex;

static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Gives the buffer this length, and returns its address.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    let mut buffer = BUFFER.lock().unwrap();
    buffer.resize(length, 0);
    buffer.as_mut_ptr()
}

/// Replaces the clips and the character that follows them with a GLB, or else a message. Returns its length.
#[unsafe(no_mangle)]
extern "C" fn bake(clips_length: usize) -> usize {
    let mut buffer = BUFFER.lock().unwrap();
    let (clips, character) = buffer.split_at(clips_length);
    *buffer = example::bake(clips, character).unwrap_or_else(|error| error.to_string().into());
    buffer.len()
}
