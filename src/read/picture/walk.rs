//! Finding the pictures under a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{has_picture_extension, is_picture};
use crate::files;
use crate::note::{Note, Passed};

/// The words that name a part of a split, as in `seg_train`.
pub const TRAINING_WORDS: &[&str] = &["train", "training", "trainset", "trainingset"];
pub const TEST_WORDS: &[&str] = &["test", "testing", "testset"];
pub const VALIDATION_WORDS: &[&str] = &["val", "validation", "valid", "eval"];

/// Whether a system or a file manager left this file or folder.
pub fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["__MACOSX", "@eaDir", "Thumbs.db"].iter().any(|each| name == *each)
}

/// Every picture under `root`, in order of name. What cannot be looked into is added to `notes`.
pub fn walk<'a>(root: &Path, notes: &'a mut Vec<Note>) -> impl Iterator<Item = PathBuf> + use<'a> {
    let real_root = root.canonicalize().unwrap_or_default();
    let is_wanted = move |entry: &DirEntry| {
        let leads_above = || entry.path().canonicalize().is_ok_and(|target| real_root.starts_with(target));
        entry.depth() == 0 || !(is_clutter(entry.file_name()) || (entry.path_is_symlink() && leads_above()))
    };
    let entries =
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_picture(entry.path())).then(|| entry.into_path()),
        // A broken link to a picture is kept, so that it is named among the skipped.
        Err(cause) if cause.path().is_some_and(has_picture_extension) => cause.path().map(Path::to_owned),
        Err(cause) => {
            if let (Some(path), Some(cause)) = (cause.path(), cause.io_error()) {
                notes.push(Note::FolderPassedOver(path.to_owned(), Passed::Unreadable(files::reason(cause))));
            }
            None
        }
    })
}
