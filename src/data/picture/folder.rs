//! Folders of pictures, and the labels that their layout gives.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Listing, is_picture};
use crate::Result;
use crate::data::labels::Labels;
use crate::error::refuse;
use crate::text::{counted, some_of};

/// The words that make a folder, or a manifest's row, a part of the split, as in `seg_train`.
pub(super) const TRAINING_WORDS: [&str; 4] = ["train", "training", "trainset", "trainingset"];
/// The first that has labels is the test set.
pub(super) const TEST_WORDS: [&str; 7] = ["test", "testing", "testset", "val", "validation", "valid", "eval"];

fn has_word(name: &OsStr, word: &str) -> bool {
    name.to_string_lossy().split(|each: char| !each.is_alphabetic()).any(|own| own.eq_ignore_ascii_case(word))
}

/// Every picture under `root`, in order of name. What cannot be looked into is added to `notes`.
pub fn walk<'a>(root: &Path, notes: &'a mut Vec<String>) -> impl Iterator<Item = PathBuf> + use<'a> {
    let real_root = root.canonicalize().unwrap_or_default();
    let is_wanted = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_clutter = name.starts_with('.') || ["__MACOSX", "@eaDir", "Thumbs.db"].contains(&&*name);
        let leads_above = || entry.path().canonicalize().is_ok_and(|target| real_root.starts_with(target));
        entry.depth() == 0 || !(is_clutter || (entry.path_is_symlink() && leads_above()))
    };
    let entries =
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_picture(entry.path())).then(|| entry.into_path()),
        // A broken link to a picture goes on, to be named among the skipped.
        Err(cause) if cause.path().is_some_and(super::has_picture_extension) => {
            cause.path().map(Path::to_owned)
        }
        Err(cause) => {
            if let (Some(path), Some(cause)) = (cause.path(), cause.io_error()) {
                notes.push(format!("passed over {}: {}", path.display(), crate::files::reason(cause)));
            }
            None
        }
    })
}

/// A folder and the pictures under it.
#[derive(Clone)]
struct Tree<'a> {
    root: PathBuf,
    pictures: Vec<&'a Path>,
}

/// The pictures of `root`, and its test set if it has one.
pub(crate) fn list(root: &Path, notes: &mut Vec<String>) -> Result<(Listing, Option<Listing>)> {
    let pictures: Vec<PathBuf> = walk(root, notes).collect();
    if pictures.is_empty() {
        refuse!(
            "{}: there are no pictures or IDX files in it; for a table, name the file itself",
            root.display()
        );
    }
    let tree =
        Tree { root: root.to_owned(), pictures: pictures.iter().map(PathBuf::as_path).collect() }.unwrapped();
    let named = |words: &'static [&str]| {
        let folders = tree.folders();
        words.iter().filter_map(move |word| {
            folders.iter().copied().filter(|folder| has_word(folder, word)).min_by_key(|folder| folder.len())
        })
    };
    let tests: Vec<&OsStr> = named(&TEST_WORDS).collect();
    // Among vehicles, "train" is a class.
    let is_part =
        |training: &&OsStr| !tests.is_empty() || tree.below(training).unwrapped().labels().names.len() > 1;
    let Some(training) = named(&TRAINING_WORDS).next().filter(is_part) else {
        return Ok((tree.listing(notes), None));
    };

    let main = tree.below(training).unwrapped().listing(notes);
    let mut test = None;
    for &folder in &tests {
        let listing = tree.below(folder).unwrapped().listing(notes);
        let has_labels = listing.labels.matched_to(&main.labels.names).1.len() < listing.labels.names.len();
        let path = tree.root.join(folder);
        match (has_labels, &test) {
            (true, None) => test = Some(listing),
            (true, Some(_)) => {
                notes.push(format!("passed over {}: there is a test set already", path.display()));
            }
            (false, _) if tree.below(folder).unwrapped().folders().len() > 1 => test = test.or(Some(listing)),
            (false, _) => notes.push(format!("passed over {}: its pictures have no labels", path.display())),
        }
    }
    let others = tree.folders().into_iter().filter(|folder| *folder != training && !tests.contains(folder));
    notes.extend(others.map(|folder| format!("passed over {}", tree.root.join(folder).display())));
    Ok((main, test))
}

impl<'a> Tree<'a> {
    /// The folder just under the root that `picture` lies in.
    fn folder_of(&self, picture: &'a Path) -> Option<&'a OsStr> {
        let mut parts = picture.strip_prefix(&self.root).ok()?.iter();
        parts.next().filter(|_| parts.next().is_some())
    }

    fn folders(&self) -> BTreeSet<&'a OsStr> {
        self.pictures.iter().filter_map(|picture| self.folder_of(picture)).collect()
    }

    fn below(&self, folder: &OsStr) -> Self {
        let pictures =
            self.pictures.iter().copied().filter(|picture| self.folder_of(picture) == Some(folder));
        Self { root: self.root.join(folder), pictures: pictures.collect() }
    }

    /// Steps into a folder that only wraps the real one, as unpacking an archive leaves.
    fn unwrapped(&self) -> Self {
        if let [only] = Vec::from_iter(self.folders())[..] {
            let inner = self.below(only);
            if inner.pictures.len() == self.pictures.len()
                && (!inner.folders().is_empty() || inner.labels().names.len() > 1)
            {
                return inner.unwrapped();
            }
        }
        self.clone()
    }

    /// By folder if most pictures are in folders, else by the start of each name.
    fn labels(&self) -> Labels {
        let folders: Vec<_> =
            self.pictures.iter().map(|picture| self.folder_of(picture).map(OsStr::to_string_lossy)).collect();
        if self.folders().len() > 1 || 2 * folders.iter().flatten().count() > folders.len() {
            return Labels::from_words(folders.iter().map(Option::as_deref));
        }
        let labels = Labels::from_words(self.pictures.iter().map(|picture| label_in_name(picture)));
        // Names that hardly repeat are only names.
        if labels.names.len() > 2 && 2 * labels.names.len() > folders.len() {
            Labels::none(folders.len())
        } else {
            labels
        }
    }

    fn listing(&self, notes: &mut Vec<String>) -> Listing {
        let labels = self.labels();
        if self.folders().is_empty() && labels.names.len() > 1 {
            let what = counted(labels.names.len(), "class");
            notes.push(format!(
                "the file names in {} give {what}: {}",
                self.root.display(),
                some_of(&labels.names, 5)
            ));
        }
        Listing { paths: self.pictures.iter().map(|&path| path.to_owned()).collect(), labels, groups: None }
    }
}

/// `cat` in `cat.12.jpg`, `cat_12.jpg` or `cat (12).jpg`. What a camera calls its files is no label.
fn label_in_name(picture: &Path) -> Option<&str> {
    const CAMERAS: [&str; 11] =
        ["img", "dsc", "dscn", "dscf", "pxl", "p", "image", "photo", "pic", "screenshot", "frame"];
    let stem = picture.file_stem()?.to_str()?;
    let is_numbering = |each: char| each.is_ascii_digit() || " ._-()".contains(each);
    // A number between dots ends the label even if more follows, as in `cat.12 copy.jpg`.
    let start = stem.split_once('.').filter(|(_, rest)| rest.starts_with(|each: char| each.is_ascii_digit()));
    let label = start.map_or(stem, |(label, _)| label);
    let label = if start.is_some() { label } else { label.trim_end_matches(is_numbering) };
    let is_camera = CAMERAS.iter().any(|camera| camera.eq_ignore_ascii_case(label));
    (!label.is_empty() && label != stem && !is_camera).then_some(label)
}
