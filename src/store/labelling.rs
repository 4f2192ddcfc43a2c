//! Labels given to pictures that had none, as a manifest that `train` reads.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::text::{escape_formula, unescape_formula};
use crate::{Error, Result, files};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    file_name: String,
    label: String,
}

#[derive(Clone, Debug)]
pub struct Labelling {
    pub path: PathBuf,
    rows: Vec<Row>,
}

impl Labelling {
    /// Goes on with the manifest at `path` if there is one, and refuses any other file there.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(cause) if path.exists() => return Err(Error::unreadable(path, cause)),
            read => read.unwrap_or_default(),
        };
        if !bytes.is_empty() && !bytes.starts_with(b"file_name,label\n") {
            refuse!(
                "{} exists and is not a manifest that Review wrote; write the labels to another file",
                path.display()
            );
        }
        let rows = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(&*bytes).into_deserialize();
        let damaged =
            |cause| Error::unreadable(path, format!("{cause}; mend that line, or move the file away"));
        Ok(Self { path: path.to_owned(), rows: rows.collect::<Result<_, _>>().map_err(damaged)? })
    }

    /// Relative to the manifest where possible, so that the two can move together.
    fn file_name(&self, picture: &Path) -> String {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let picture = absolute(picture);
        let relative = picture.strip_prefix(absolute(files::folder_of(&self.path))).unwrap_or(&picture);
        escape_formula(&relative.to_string_lossy()).into_owned()
    }

    /// The label of each of `pictures`.
    pub fn labels<'a>(
        &'a self,
        pictures: impl Iterator<Item = &'a Path>,
    ) -> impl Iterator<Item = Option<&'a str>> {
        let by_name: foldhash::HashMap<&str, &str> =
            self.rows.iter().map(|row| (&*row.file_name, unescape_formula(&row.label))).collect();
        pictures.map(move |picture| by_name.get(&*self.file_name(picture)).copied())
    }

    /// `None` takes the picture out of the manifest.
    pub fn set(&mut self, picture: &Path, label: Option<&str>) -> Result<()> {
        let file_name = self.file_name(picture);
        self.rows = Self::open(&self.path)?.rows;
        self.rows.retain(|row| row.file_name != file_name);
        self.rows.extend(label.map(|label| Row { file_name, label: escape_formula(label).into_owned() }));
        let mut writer = csv::Writer::from_writer(Vec::new());
        let failed = |cause: &dyn std::fmt::Display| Error::unwritable(&self.path, cause);
        self.rows.iter().try_for_each(|row| writer.serialize(row)).map_err(|cause| failed(&cause))?;
        files::write_atomically(&self.path, &writer.into_inner().map_err(|cause| failed(&cause))?)
    }
}
