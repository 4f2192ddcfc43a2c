//! Every guess at what data means. Each is made once, in training, and has a setting that overrules it.

pub mod columns;
mod dates;
pub mod folder;
pub mod groups;
mod ids;
pub mod label;
pub mod leaks;
pub mod manifest;
mod numbers;
pub mod pictures;
mod profile;
mod text;
