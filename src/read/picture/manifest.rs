//! A table with a column of picture paths.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::file::EXTENSIONS;
use super::{TEST_WORDS, VALIDATION_WORDS, has_picture_extension, is_picture};
use crate::read::table::Table;
use crate::text::unescape_formula;

pub struct Manifest {
    pub column: usize,
    /// What the paths start from.
    base: PathBuf,
}

impl Manifest {
    /// Looks for a column whose first few cells mostly name pictures. `folder` holds the table.
    pub fn recognise(table: &Table, folder: &Path, ignored: &[String]) -> Option<Self> {
        let stem = Path::new(&table.name).file_stem().unwrap_or_default();
        // Class folders are no bases: they may all hold a `1.jpg`.
        let suits = |name: &OsStr| {
            let (name, stem) = (name.to_string_lossy().to_lowercase(), stem.to_string_lossy().to_lowercase());
            let is_training = !TEST_WORDS.iter().chain(VALIDATION_WORDS).any(|word| stem.contains(word))
                && name.starts_with("train");
            name.starts_with(&stem) || is_training || ["images", "img", "photos"].contains(&&*name)
        };
        let inner = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| suits(&entry.file_name()));
        let mut bases: Vec<PathBuf> = inner.map(|entry| entry.path()).filter(|base| base.is_dir()).collect();
        bases.sort_by_key(|base| (base.file_name() != Some(stem), base.clone()));
        bases.insert(0, folder.to_owned());
        bases.push(".".into());
        let ignored = table.columns(ignored).unwrap_or_default();
        let rows = table.rows().min(12);
        let mostly = |column: usize, test: &dyn Fn(&str) -> bool| {
            2 * (0..rows).filter(|&row| test(&table.text(row, column))).count() > rows
        };
        // Numbers can name pictures too, but only beside a label or two.
        let could_name = |&column: &usize| {
            !ignored.contains(&column) && (table.width() <= 3 || table.number(0, column).is_none())
        };
        let columns = || (0..table.width()).filter(|_| rows > 0).filter(could_name);
        let mut candidates =
            columns().flat_map(|column| bases.iter().map(move |base| Self { column, base: base.clone() }));
        candidates.find(|each| mostly(each.column, &|cell| each.find(cell).is_some())).or_else(|| {
            // With little else in the table, the pictures are the data even if they cannot be found.
            let column = columns().find(|&column| {
                table.width() <= 3 && mostly(column, &|cell| has_picture_extension(cell.as_ref()))
            })?;
            Some(Self { column, base: folder.to_owned() })
        })
    }

    fn find(&self, cell: &str) -> Option<PathBuf> {
        let spellings = [self.base.join(unescape_formula(cell)), self.base.join(cell.replace('\\', "/"))];
        let as_written = spellings.iter().find(|path| path.is_file() && is_picture(path));
        as_written.cloned().or_else(|| {
            let extensions =
                EXTENSIONS.iter().map(|&each| each.to_owned()).chain(EXTENSIONS.map(str::to_uppercase));
            extensions
                .map(|extension| spellings[1].with_added_extension(extension))
                .find(|path| path.is_file())
        })
    }

    /// The picture of a row. One that cannot be found is named as written.
    pub fn path(&self, table: &Table, row: usize) -> PathBuf {
        let cell = table.text(row, self.column);
        self.find(&cell).unwrap_or_else(|| self.base.join(&*cell))
    }

    /// Whether the column holds a few categories, which some pictures happen to be named after.
    pub fn is_coincidence(&self, table: &Table) -> bool {
        let cells: foldhash::HashSet<_> = table.cells_of(self.column).collect();
        10 * cells.len() < table.rows()
            && !cells.iter().any(|&cell| has_picture_extension((*table.spell(cell)).as_ref()))
    }
}
