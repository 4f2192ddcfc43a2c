//! The real binary, as users run it: in a shell and on a pseudo-terminal.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod commands;
mod downloads;
mod home;
mod models;
mod pictures;
mod pretrained;
mod pty;
mod readers;
mod runs;
mod screen;
mod tables;
mod versions;
