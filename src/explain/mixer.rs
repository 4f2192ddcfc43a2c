//! Scoring rows that take each of their columns from a sample of its own.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use crate::dataset::{Dataset, Origin, Samples, SparseRows, Transform, Values};
use crate::error::{Result, refuse};
use crate::model::{Inputs, Network};
use crate::progress::Progress;
use crate::schema::{Encoder, Field, TableSchema};

/// Stands for a sample with the training mean in each number and no category in particular.
pub const TYPICAL: u32 = u32::MAX;

pub struct Mixer<'a> {
    pub table: &'a TableSchema,
    network: &'a Network,
    samples: &'a Samples,
    values: &'a [f32],
    typical: Vec<f32>,
    /// For each column, its stored values and its terms.
    columns: Vec<(Range<usize>, Range<u32>)>,
}

impl<'a> Mixer<'a> {
    pub fn new(network: &'a Network, data: &'a Dataset) -> Result<Self> {
        let (Some(table), Values::Floats(values)) = (data.schema.table(), &data.samples.values) else {
            refuse!("{} holds pictures, which have no columns", data.spec.source);
        };
        let mut typical: Vec<f32> =
            table.fields().map(|field| if field == Field::Value { 0.0 } else { -1.0 }).collect();
        let (mut fields, mut terms, mut columns) = (0..0, 0..0, Vec::new());
        for column in &table.columns {
            fields = fields.end..fields.end + column.encoder.fields().len();
            terms = terms.end..terms.end + column.encoder.terms().len() as u32;
            if let Encoder::Number(number) = &column.encoder {
                typical[fields.start] = number.scaled(number.fill);
            }
            columns.push((fields.clone(), terms.clone()));
        }
        let values = values.as_slice().expect("rows are contiguous");
        Ok(Self { table, network, samples: &data.samples, values, typical, columns })
    }

    /// About how many multiplications one mixed row costs.
    pub fn work(&self) -> usize {
        self.network.work() + 100 * self.typical.len() + 2000
    }

    /// Applies `read` to the number and the output scores of each of `count` rows. `pick` gives the
    /// sample that a row takes a column from.
    pub fn map_scores<T: Send>(
        &self,
        count: usize,
        pick: impl Fn(usize, usize) -> u32 + Sync,
        read: impl Fn(usize, &[f32]) -> T + Sync,
        progress: &Progress,
    ) -> Result<Vec<T>> {
        let part_rows = ((1 << 18) / self.typical.len()).clamp(64, 1024);
        let part = |first: usize| {
            let rows = first..count.min(first + part_rows);
            progress.advance(rows.len() as u64)?;
            let numbers: Vec<u32> = (0..rows.len() as u32).collect();
            let (last, units) = (self.network.layers.len() - 1, self.network.outputs());
            Ok(self.network.read_layer(last, &self.mix(rows, &pick), &numbers, |place, scores| {
                let scores = crate::kernel::rows(scores.view());
                place.zip(scores).map(|(row, scores)| read(first + row, &scores[..units])).collect::<Vec<_>>()
            }))
        };
        let parts = (0..count).into_par_iter().step_by(part_rows).map(part).collect::<Result<Vec<_>>>()?;
        Ok(parts.into_iter().flatten().flatten().collect())
    }

    fn mix(&self, rows: Range<usize>, pick: impl Fn(usize, usize) -> u32) -> Samples {
        let (width, has_text) = (self.typical.len(), self.network.words.is_some());
        let (mut values, mut words) = (Array2::zeros((rows.len(), width)), SparseRows::default());
        for (row, out) in rows.zip(crate::kernel::rows_mut(values.view_mut())) {
            for (column, (fields, terms)) in self.columns.iter().enumerate() {
                let sample = pick(row, column);
                let source =
                    if sample == TYPICAL { &self.typical } else { &self.values[sample as usize * width..] };
                fields.clone().for_each(|field| out[field] = source[field]);
                if !terms.is_empty() && sample != TYPICAL {
                    words
                        .entries
                        .extend(self.samples.words(sample).iter().filter(|(term, _)| terms.contains(term)));
                }
            }
            self.table.derive(out);
            words.ends.extend(has_text.then_some(words.entries.len()));
        }
        let mut mixed =
            Samples::new(Values::Floats(values), Transform::of_table(self.table), Origin::Rows(Vec::new()));
        mixed.words = words;
        mixed
    }
}
