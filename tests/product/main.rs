//! The real binary, as users run it: in a shell and on a pseudo-terminal.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod apply;
mod auto;
mod cnn;
mod commands;
mod downloads;
mod export;
mod files;
mod heat_maps;
mod home;
mod models;
mod picture_files;
mod pictures;
mod pretrained;
mod pty;
mod readers;
mod runs;
mod scores;
mod screen;
mod structure;
mod tables;
mod terminals;
mod versions;
