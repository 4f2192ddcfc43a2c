//! Picture files: finding them and their labels, and turning each into pixels or features.

mod cache;
mod decoder;
mod file;
pub mod folder;
mod format;
mod look_alikes;
pub mod manifest;
pub mod mobilenet;
mod pattern;
pub(super) mod twins;

use std::path::PathBuf;

pub use decoder::{Decoded, Decoder};
pub use file::{has_picture_extension, is_picture, open_upright};
pub use format::{Features, PictureFormat, Resample, resize};

use super::labels::{Labels, retain};

/// Picture files and their labels, not yet read.
#[derive(Clone)]
pub struct Listing {
    pub paths: Vec<PathBuf>,
    pub(super) labels: Labels,
    /// From a manifest's `--group` column.
    pub(super) groups: Option<Vec<u32>>,
}

impl Listing {
    pub(super) fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.paths, keep);
        self.labels.retain(keep);
        if let Some(groups) = &mut self.groups {
            retain(groups, keep);
        }
    }
}
