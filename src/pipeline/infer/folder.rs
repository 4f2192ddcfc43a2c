//! Folders of pictures, and the labels that their layout gives.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::manifest;
use crate::dataset::Labels;
use crate::error::{Result, refuse};
use crate::note::{Note, Passed};
use crate::pipeline::listing::{Listing, Parts};
use crate::read::picture::{TEST_WORDS, TRAINING_WORDS, VALIDATION_WORDS, walk};
use crate::text::guess_encoding;

/// What is left of a folder's name without one of `words`, if it has one: `seg` of `seg_train`.
fn affix(name: &OsStr, words: &[&str]) -> Option<String> {
    let name = name.to_string_lossy().to_lowercase();
    let parts = || name.split(|each: char| !each.is_alphabetic());
    parts()
        .any(|part| words.contains(&part))
        .then(|| parts().filter(|part| !words.contains(part) && *part != "set").collect())
}

/// A folder and the pictures under it.
#[derive(Clone)]
struct Tree<'a> {
    root: PathBuf,
    pictures: Vec<&'a Path>,
}

/// The pictures of `root`, and the other parts of its split if it has any.
pub fn list(root: &Path, manifests: manifest::Reader, notes: &mut Vec<Note>) -> Result<Parts<Listing>> {
    let pictures: Vec<PathBuf> = walk(root, notes).collect();
    if pictures.is_empty() {
        refuse!(
            "{}: there are no pictures or IDX files in it; for a table, name the file itself",
            root.display()
        );
    }
    let tree =
        Tree { root: root.to_owned(), pictures: pictures.iter().map(PathBuf::as_path).collect() }.unwrapped();
    let listing = |tree: &Tree, notes: &mut Vec<Note>| {
        Ok(manifests.in_folder(&tree.root, notes)?.unwrap_or_else(|| tree.listing(notes)))
    };
    let named = |words: &[&str]| {
        let mut folders: Vec<&OsStr> =
            tree.folders().into_iter().filter(|folder| affix(folder, words).is_some()).collect();
        folders.sort_by_key(|folder| folder.len());
        folders
    };
    let held_out = [named(TEST_WORDS), named(VALIDATION_WORDS)];
    // Among vehicles, `train` and `bullet_train` are classes. A part has a sibling that is named like
    // it, or classes of its own and no classes beside it.
    let is_part = |training: &&OsStr| {
        let is_named_alike = |other: &&OsStr| {
            affix(other, TEST_WORDS).or(affix(other, VALIDATION_WORDS)) == affix(training, TRAINING_WORDS)
        };
        let (inside, is_alone) =
            (tree.below(training).unwrapped(), tree.folders().len() == 1 + held_out.concat().len());
        let is_plainly_named = affix(training, TRAINING_WORDS).is_some_and(|rest| rest.is_empty());
        held_out.iter().flatten().any(is_named_alike)
            || (inside.labels().names.len() > 1
                && (is_alone || (is_plainly_named && inside.folders().len() > 1)))
    };
    let Some(training) = named(TRAINING_WORDS).into_iter().find(is_part) else {
        return listing(&tree, notes).map(Parts::whole);
    };

    let (main, mut found) = (listing(&tree.below(training).unwrapped(), notes)?, [None, None]);
    for folder in tree.folders().into_iter().filter(|folder| *folder != training) {
        let free = (0..2).find(|&part| held_out[part].contains(&folder) && found[part].is_none());
        let (inside, path) = (tree.below(folder).unwrapped(), tree.root.join(folder));
        let Some(part) = free else {
            notes.push(Note::FolderPassedOver(path, Passed::NotAPart));
            continue;
        };
        let listed = listing(&inside, notes)?;
        let has_labels = listed
            .labels
            .matched_to(&main.labels.names)
            .codes
            .iter()
            .any(|&code| (code as usize) < main.labels.names.len());
        if has_labels || inside.folders().len() > 1 {
            found[part] = Some(listed);
        } else {
            notes.push(Note::FolderPassedOver(path, Passed::NoLabels));
        }
    }
    let [test, mut validation] = found;
    Ok(Parts { main, test: test.or_else(|| validation.take()), validation })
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
        let folders: Vec<_> = self.pictures.iter().map(|picture| self.folder_of(picture)).collect();
        if self.folders().len() > 1 || 2 * folders.iter().flatten().count() > folders.len() {
            // Each folder is a class of its own, however little its name differs from another's.
            let names: Vec<u8> =
                self.folders().iter().flat_map(|name| name.as_encoded_bytes()).copied().collect();
            let encoding = guess_encoding(&names, true);
            let name = |name: &OsStr| {
                let (bytes, decoded) = (
                    name.as_encoded_bytes(),
                    encoding.decode_without_bom_handling_and_without_replacement(name.as_encoded_bytes()),
                );
                name.to_str()
                    .or(decoded.as_deref())
                    .map_or_else(|| bytes.escape_ascii().to_string(), str::to_owned)
            };
            return Labels::from_values(folders.into_iter(), name, str::to_owned);
        }
        let labels = Labels::from_words(self.pictures.iter().map(|picture| label_in_name(picture)));
        // Names that hardly repeat, or that few files have, are only names.
        let named = folders.len() - labels.unlabelled();
        if (labels.names.len() > 2 && 2 * labels.names.len() > named) || 2 * named < folders.len() {
            Labels::none(folders.len())
        } else {
            labels
        }
    }

    fn listing(&self, notes: &mut Vec<Note>) -> Listing {
        let labels = self.labels();
        if self.folders().is_empty() && labels.names.len() > 1 {
            notes.push(Note::ClassesFromFileNames {
                folder: self.root.clone(),
                classes: labels.names.clone(),
            });
        }
        Listing {
            paths: self.pictures.iter().map(|&path| path.to_owned()).collect(),
            labels,
            groups: None,
            label_column: None,
        }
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
    // A long run of digits is part of an id.
    let has_id = label.split(|each: char| !each.is_ascii_digit()).any(|digits| digits.len() >= 9);
    (!label.is_empty() && label != stem && !is_camera && !has_id).then_some(label)
}
