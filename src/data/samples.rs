//! The samples of a data set, training and test together, and where each came from.

use std::path::{Path, PathBuf};

use image::RgbImage;
use ndarray::{Array2, ArrayViewMut2};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Scaling;
use super::picture::PictureFormat;
use super::table::Table;
use crate::kernel::{self, PAD};

/// One row a sample. Pixels stay bytes, a quarter of the size, and are scaled as they are read.
#[derive(Debug)]
pub enum Values {
    Bytes(Array2<u8>),
    Floats(Array2<f32>),
}

#[inline(always)]
pub(super) fn row<T>(values: &Array2<T>, sample: u32) -> &[T] {
    let width = values.ncols();
    &values.as_slice().expect("rows are contiguous")[sample as usize * width..][..width]
}

#[inline(always)]
fn gather<T: Copy + Into<f32>>(
    values: &Array2<T>,
    scaling: &Scaling,
    samples: &[u32],
    first: usize,
    out: ArrayViewMut2<f32>,
) {
    let (all, width) = (values.as_slice().expect("rows are contiguous"), values.ncols());
    let length = out.ncols().min(width - first);
    let onward = |sample: u32| &all[sample as usize * width + first..];
    let is_narrow = width <= 4 * PAD && out.ncols().is_multiple_of(PAD);
    // Rows that follow each other are foreseen by the processor.
    let is_scattered = samples.windows(2).take(4).any(|pair| pair[1].wrapping_sub(pair[0]) > 8);
    let foresight = if !is_scattered {
        0
    } else if is_narrow {
        samples.len()
    } else {
        4
    };
    samples.iter().take(foresight).for_each(|&sample| kernel::prefetch(&onward(sample)[..length]));
    let rows = samples.iter().zip(kernel::rows_mut(out));
    if let (true, &Scaling::All { factor }) = (is_narrow, scaling) {
        // Whole vectors, with what lies past the row's end masked off, beat a loop with a tail.
        for (&sample, out) in rows {
            let Some(values) = onward(sample).get(..out.len()) else {
                scaling.apply(&onward(sample)[..length], first, out);
                continue;
            };
            for (chunk, (out, values)) in
                out.as_chunks_mut::<PAD>().0.iter_mut().zip(values.as_chunks::<PAD>().0).enumerate()
            {
                let (real, values) = (length as i32 - (chunk * PAD) as i32, *values);
                for lane in 0..PAD {
                    let mask = u32::from((lane as i32) < real).wrapping_neg();
                    out[lane] = f32::from_bits((values[lane].into() * factor).to_bits() & mask);
                }
            }
        }
        return;
    }
    for (place, (&sample, out)) in rows.enumerate() {
        if let Some(&coming) = samples.get(place + foresight).filter(|_| is_scattered) {
            kernel::prefetch(&onward(coming)[..length]);
        }
        scaling.apply(&onward(sample)[..length], first, out);
    }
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
    pub(super) fn raw(&self, samples: std::ops::Range<usize>) -> &[u8] {
        let range = samples.start * self.dim().1..samples.end * self.dim().1;
        match self {
            Self::Bytes(bytes) => &bytes.as_slice().expect("rows are contiguous")[range],
            Self::Floats(floats) => {
                bytemuck::cast_slice(&floats.as_slice().expect("rows are contiguous")[range])
            }
        }
    }
}

#[derive(Debug)]
pub enum Origin {
    /// The rows of these tables, one table after another.
    Rows(Vec<Table>),
    /// Picture files, each with the hash of its content.
    Files { paths: Vec<PathBuf>, keys: Vec<u64> },
    /// Pictures from IDX files, which have no names. Those from `second` on are of a second file.
    Packed { second: usize },
}

#[derive(Debug)]
pub struct Samples {
    pub values: Values,
    pub scaling: Scaling,
    pub origin: Origin,
}

impl Samples {
    pub fn count(&self) -> usize {
        self.values.dim().0
    }

    pub fn features(&self) -> usize {
        self.values.dim().1
    }

    /// Writes the model's inputs for `samples`, from number `first` on, into the rows of `out`.
    pub fn gather(&self, samples: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        kernel::vectorised(
            #[inline(always)]
            || match &self.values {
                Values::Bytes(bytes) => gather(bytes, &self.scaling, samples, first, out),
                Values::Floats(floats) => gather(floats, &self.scaling, samples, first, out),
            },
        );
    }

    pub fn prefetch(&self, sample: u32) {
        kernel::prefetch(self.values.raw(sample as usize..sample as usize + 1));
    }

    /// The model's inputs for one sample.
    pub fn inputs(&self, sample: u32) -> Vec<f32> {
        let mut inputs = Array2::zeros((1, self.features()));
        self.gather(&[sample], 0, inputs.view_mut());
        inputs.into_raw_vec_and_offset().0
    }

    pub fn path(&self, sample: u32) -> Option<&Path> {
        match &self.origin {
            Origin::Files { paths, .. } => Some(&paths[sample as usize]),
            _ => None,
        }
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
        match (self.path(sample).and_then(Path::file_name), self.table_row(sample)) {
            (Some(file), _) => file.to_string_lossy().into_owned(),
            (_, Some((table, row))) => format!("line {}", table.line(row)),
            _ => {
                let before = if let Origin::Packed { second } = self.origin
                    && sample as usize >= second
                {
                    second
                } else {
                    0
                };
                format!("picture {}", sample as usize - before + 1)
            }
        }
    }

    /// Names a sample by its content, so that it is known again after a move or another split.
    pub fn key(&self, sample: u32) -> u64 {
        let index = sample as usize;
        match (&self.origin, self.table_row(sample)) {
            (Origin::Files { keys, .. }, _) => keys[index],
            (_, Some((table, row))) => xxh3_64_with_seed(table.row_text(row).as_bytes(), table.line(row)),
            _ => xxh3_64(self.values.raw(index..index + 1)),
        }
    }

    /// The pixels that the model reads, unless it reads something else.
    pub fn pixels(&self, sample: u32, format: &PictureFormat) -> Option<RgbImage> {
        match &self.values {
            Values::Bytes(bytes) => Some(format.picture(row(bytes, sample))),
            Values::Floats(_) => None,
        }
    }
}
