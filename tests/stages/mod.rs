//! Tests of the private stages. They are built into the library's own tests, and so cannot run the program.

mod creatures;
mod follow;
mod grounding;
mod mapping;
mod renderer;
#[expect(dead_code, unused_imports, reason = "the rest is for the integration tests")]
#[path = "../support/mod.rs"]
mod support;
mod vrma;
