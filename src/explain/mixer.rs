//! Scoring rows that are mixed from two samples.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use crate::dataset::{Dataset, Origin, Samples, SparseRows, Values};
use crate::error::{Result, refuse};
use crate::model::{Inputs, Network};
use crate::progress::Progress;
use crate::schema::{Encoder, Field, TableSchema};

/// Stands for a sample with the training mean in each number and no category in particular.
pub const TYPICAL: u32 = u32::MAX;

/// The sample `base`, with some of its columns taken from `donor`.
pub struct Mix<'a> {
    pub base: u32,
    pub donor: u32,
    /// Their places in the schema.
    pub taken: &'a [usize],
}

impl Mix<'_> {
    pub fn of(sample: u32) -> Self {
        Self { base: sample, donor: sample, taken: &[] }
    }
}

pub struct Mixer<'a> {
    pub table: &'a TableSchema,
    network: &'a Network,
    samples: &'a Samples,
    values: &'a [f32],
    typical: Vec<f32>,
    /// For each column, its stored values.
    fields: Vec<Range<usize>>,
    /// Each column of text, with its terms.
    texts: Vec<(usize, Range<u32>)>,
}

impl<'a> Mixer<'a> {
    pub fn new(network: &'a Network, data: &'a Dataset) -> Result<Self> {
        let (Some(table), Values::Floats(values)) = (data.schema.table(), &data.samples.values) else {
            refuse!("{} holds pictures, which have no columns", data.spec.source);
        };
        let mut typical: Vec<f32> =
            table.fields().map(|field| if field == Field::Value { 0.0 } else { -1.0 }).collect();
        let (mut own, mut terms, mut fields, mut texts) = (0..0, 0..0, Vec::new(), Vec::new());
        for (place, column) in table.columns.iter().enumerate() {
            own = own.end..own.end + column.encoder.fields().len();
            terms = terms.end..terms.end + column.encoder.terms().len() as u32;
            if let Encoder::Number(number) = &column.encoder {
                typical[own.start] = number.scaled(number.fill);
            }
            fields.push(own.clone());
            texts.extend((!terms.is_empty()).then(|| (place, terms.clone())));
        }
        let values = values.as_slice().expect("rows are contiguous");
        Ok(Self { table, network, samples: &data.samples, values, typical, fields, texts })
    }

    /// About how many multiplications one mixed row costs.
    pub fn work(&self) -> usize {
        self.network.work() + 100 * self.typical.len() + 2000
    }

    /// Applies `read` to the number and the output scores of each of `count` rows. `pick` says what
    /// a row is mixed from.
    pub fn map_scores<'m, T: Send>(
        &self,
        count: usize,
        pick: impl Fn(usize) -> Mix<'m> + Sync,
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

    fn values_of(&self, sample: u32) -> &[f32] {
        let width = self.typical.len();
        if sample == TYPICAL { &self.typical } else { &self.values[sample as usize * width..][..width] }
    }

    fn mix<'m>(&self, rows: Range<usize>, pick: impl Fn(usize) -> Mix<'m>) -> Samples {
        let (width, mixes): (_, Vec<Mix>) = (self.typical.len(), rows.map(pick).collect());
        let (mut values, mut words) = (Vec::with_capacity(mixes.len() * width), SparseRows::default());
        // A short loop of its own lets the processor fetch many scattered rows at once.
        mixes.iter().for_each(|mix| values.extend_from_slice(self.values_of(mix.base)));
        for (mix, out) in mixes.iter().zip(values.chunks_mut(width)) {
            let donor = self.values_of(mix.donor);
            for &column in mix.taken {
                self.fields[column].clone().for_each(|field| out[field] = donor[field]);
            }
            self.table.derive(out);
            for (column, terms) in &self.texts {
                let sample = if mix.taken.contains(column) { mix.donor } else { mix.base };
                let own = if sample == TYPICAL { &[] } else { self.samples.words(sample) };
                words.entries.extend(own.iter().filter(|(term, _)| terms.contains(term)));
            }
            words.ends.extend(self.network.words.is_some().then_some(words.entries.len()));
        }
        let values = Array2::from_shape_vec((mixes.len(), width), values).expect("a row for each mix");
        let mut mixed =
            Samples::new(Values::Floats(values), self.samples.transform.clone(), Origin::Rows(Vec::new()));
        mixed.words = words;
        mixed
    }
}
