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

use super::labels::{Labels, UNLABELLED, retain};
use crate::text::{class_key, counted};

/// Picture files and their labels, not yet read.
#[derive(Clone)]
pub struct Listing {
    pub paths: Vec<PathBuf>,
    pub(super) labels: Labels,
    /// From a manifest's `--group` column.
    pub(super) groups: Option<Vec<u32>>,
}

impl Listing {
    /// If the folder's `name` is one of `classes`, gives it to the pictures that have none of those.
    pub(super) fn label_as_folder(&mut self, name: &str, classes: &[String]) -> Option<String> {
        let class = classes.iter().position(|class| class_key(class) == class_key(name))?;
        let (codes, _) = self.labels.matched_to(classes);
        let count =
            Some(codes.iter().filter(|&&code| code == UNLABELLED).count()).filter(|&count| count > 0)?;
        let word = |&code: &u32| Some(&**classes.get(code as usize).unwrap_or(&classes[class]));
        self.labels = Labels::from_words(codes.iter().map(word));
        Some(format!("took {} to be \"{name}\", the folder's name", counted(count, "picture")))
    }

    pub(super) fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.paths, keep);
        self.labels.retain(keep);
        if let Some(groups) = &mut self.groups {
            retain(groups, keep);
        }
    }
}
