//! The samples of a data set, training and test together, and where each came from.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use image::RgbImage;
use ndarray::{Array2, ArrayViewMut2};
use xxhash_rust::xxh3::Xxh3;

use super::gather::{self, Expansion, row};
use super::near_duplicates::Signature;
use crate::kernel;
use crate::model::Inputs;
use crate::read::table::Table;
use crate::schema::{Column, Encoder, PictureFormat, Scaling, TableSchema};

/// One row a sample. Pixels stay bytes, a quarter of the size, and are scaled as they are read.
#[derive(Debug)]
pub enum Values {
    Bytes(Array2<u8>),
    Floats(Array2<f32>),
}

impl Values {
    /// The samples, and the numbers in each.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Bytes(bytes) => bytes.dim(),
            Self::Floats(floats) => floats.dim(),
        }
    }

    /// The memory of some samples.
    pub(super) fn raw(&self, samples: Range<usize>) -> &[u8] {
        let range = samples.start * self.dim().1..samples.end * self.dim().1;
        match self {
            Self::Bytes(bytes) => &bytes.as_slice().expect("rows are contiguous")[range],
            Self::Floats(floats) => {
                bytemuck::cast_slice(&floats.as_slice().expect("rows are contiguous")[range])
            }
        }
    }
}

/// From the stored values to the model's inputs.
#[derive(Clone, Debug)]
pub enum Transform {
    Scale(Scaling),
    /// For a table with categories.
    Expand(Expansion),
}

impl Transform {
    pub fn of_table(schema: &TableSchema) -> Self {
        Expansion::new(schema.fields()).map_or(Self::Scale(Scaling::NONE), Self::Expand)
    }
}

/// The terms of each sample's text, with their weights.
#[derive(Debug, Default)]
pub struct SparseRows {
    pub entries: Vec<(u32, f32)>,
    /// Where each row's entries end. It is empty if there is no text.
    pub ends: Vec<usize>,
}

#[derive(Debug)]
pub enum Origin {
    /// The rows of these tables, one table after another.
    Rows(Vec<Table>),
    /// Picture files, each with the hash of its content.
    Files { paths: Vec<PathBuf>, keys: Vec<u64>, signatures: Vec<Signature> },
    /// Pictures from IDX files, which have no names. Those from `second` on are of a second file.
    Packed { second: usize },
}

#[derive(Clone, Default)]
struct Hasher(Xxh3);

impl std::fmt::Debug for Hasher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.digest().fmt(formatter)
    }
}

#[derive(Debug)]
pub struct Samples {
    pub values: Values,
    pub transform: Transform,
    pub words: SparseRows,
    pub origin: Origin,
    /// What corrections know each sample by, once that is needed.
    pub(super) keys: OnceLock<Vec<u64>>,
    /// It has taken in the values of the main part, with which the fingerprints of every save begin.
    main_hasher: OnceLock<Hasher>,
}

impl Samples {
    pub fn new(values: Values, transform: Transform, origin: Origin) -> Self {
        let (keys, main_hasher) = (OnceLock::new(), OnceLock::new());
        Self { values, transform, words: SparseRows::default(), origin, keys, main_hasher }
    }

    /// The rows of the first table, or else all the samples.
    pub(super) fn main_count(&self) -> usize {
        if let Origin::Rows(tables) = &self.origin { tables[0].rows() } else { self.count() }
    }

    /// A hasher that has taken in the values of these samples.
    pub(super) fn hash_values(&self, samples: Range<usize>) -> Xxh3 {
        let fed = |mut hasher: Hasher, samples| {
            hasher.0.update(self.values.raw(samples));
            hasher
        };
        let main = self.main_count();
        if samples.start > 0 || samples.end < main {
            return fed(Hasher::default(), samples).0;
        }
        fed(self.main_hasher.get_or_init(|| fed(Hasher::default(), 0..main)).clone(), main..samples.end).0
    }

    pub fn count(&self) -> usize {
        self.values.dim().0
    }

    /// The inputs of a sample, apart from words.
    pub fn features(&self) -> usize {
        if let Transform::Expand(expansion) = &self.transform { expansion.width } else { self.values.dim().1 }
    }

    /// The model's inputs for one sample.
    pub fn inputs(&self, sample: u32) -> Vec<f32> {
        let mut inputs = Array2::zeros((1, self.features()));
        self.gather(&[sample], 0, inputs.view_mut());
        inputs.into_raw_vec_and_offset().0
    }

    /// The sample's number in a numeric column, in the column's own units.
    pub fn number(&self, sample: u32, column: &Column) -> Option<f64> {
        let (Encoder::Number(encoder), (table, row)) = (&column.encoder, self.table_row(sample)?) else {
            return None;
        };
        encoder.value(table, table.row(row)[table.place_of(column.source)?])
    }

    /// The sample's cell in a column, as text.
    pub fn cell(&self, sample: u32, column: &Column) -> String {
        let text = |(table, row): (&Table, usize)| {
            Some(table.text(row, table.place_of(column.source)?).into_owned())
        };
        self.table_row(sample).and_then(text).unwrap_or_default()
    }

    pub fn path(&self, sample: u32) -> Option<&Path> {
        if let Origin::Files { paths, .. } = &self.origin { Some(&paths[sample as usize]) } else { None }
    }

    /// The table that holds `sample`, and its row there.
    pub fn table_row(&self, sample: u32) -> Option<(&Table, usize)> {
        let Origin::Rows(tables) = &self.origin else { return None };
        let mut row = sample as usize;
        for table in tables {
            if row < table.rows() {
                return Some((table, row));
            }
            row -= table.rows();
        }
        None
    }

    pub fn name(&self, sample: u32) -> String {
        match (self.path(sample).and_then(Path::file_name), self.table_row(sample), &self.origin) {
            (Some(file), ..) => file.to_string_lossy().into_owned(),
            (_, Some((table, row)), _) => format!("line {}", table.line(row)),
            (.., &Origin::Packed { second }) if sample as usize >= second => {
                format!("picture {}", sample as usize - second + 1)
            }
            _ => format!("picture {}", sample + 1),
        }
    }

    /// The pixels that the model reads, unless it reads something else.
    pub fn pixels(&self, sample: u32, format: &PictureFormat) -> Option<RgbImage> {
        if let Values::Bytes(bytes) = &self.values { Some(format.picture(row(bytes, sample))) } else { None }
    }
}

impl Inputs for Samples {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        kernel::vectorised(
            #[inline(always)]
            || match (&self.values, &self.transform) {
                (Values::Bytes(bytes), Transform::Scale(scaling)) => {
                    gather::scaled(bytes, scaling, rows, first, out);
                }
                (Values::Floats(floats), Transform::Scale(scaling)) => {
                    gather::scaled(floats, scaling, rows, first, out);
                }
                (Values::Floats(floats), Transform::Expand(expansion)) => {
                    expansion.gather(floats, rows, first, out);
                }
                (Values::Bytes(_), Transform::Expand(_)) => unreachable!("pixels have no categories"),
            },
        );
    }

    fn stored(&self, sample: u32) -> Option<&[f32]> {
        match (&self.values, &self.transform) {
            (Values::Floats(floats), Transform::Scale(Scaling::All { factor: 1.0 })) => {
                Some(row(floats, sample))
            }
            _ => None,
        }
    }

    fn prefetch(&self, rows: &[u32]) {
        rows.iter().for_each(|&row| kernel::prefetch(self.values.raw(row as usize..row as usize + 1)));
    }

    fn words(&self, row: u32) -> &[(u32, f32)] {
        let SparseRows { entries, ends } = &self.words;
        let start = ends.get((row as usize).wrapping_sub(1)).copied().unwrap_or(0);
        ends.get(row as usize).map_or(&[], |&end| &entries[start..end])
    }
}
