//! Picture files and their labels, not yet read.

use std::path::PathBuf;

use crate::dataset::{Labels, retain};
use crate::note::Note;
use crate::schema::Vocabulary;

#[derive(Clone)]
pub struct Listing {
    pub paths: Vec<PathBuf>,
    pub labels: Labels,
    /// From a manifest's column of groups.
    pub groups: Option<Vec<u32>>,
    /// The manifest's column that gave the labels.
    pub label_column: Option<String>,
}

/// A training part, with the test and validation sets that come with it.
pub struct Parts<T> {
    pub main: T,
    pub test: Option<T>,
    pub validation: Option<T>,
}

impl<T> Parts<T> {
    pub fn whole(main: T) -> Self {
        Self { main, test: None, validation: None }
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> Parts<U> {
        Parts {
            main: change(self.main),
            test: self.test.map(&change),
            validation: self.validation.map(change),
        }
    }
}

impl Listing {
    /// If the folder's `name` is one of `classes`, gives it to the pictures that have none of those.
    pub fn label_as_folder(&mut self, name: &str, classes: &[String]) -> Option<Note> {
        let class = Vocabulary::new(classes).find(name, None)?;
        let mut codes = self.labels.matched_to(classes).codes;
        let count = codes
            .iter_mut()
            .filter(|code| **code as usize >= classes.len())
            .map(|code| *code = class)
            .count();
        self.labels = Labels { names: classes.to_vec(), codes };
        (count > 0).then(|| Note::ClassFromFolder { count, class: name.to_owned() })
    }

    pub fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.paths, keep);
        self.labels.retain(keep);
        if let Some(groups) = &mut self.groups {
            retain(groups, keep);
        }
    }
}
