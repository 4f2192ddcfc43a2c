//! Reading stored values into rows of inputs.

use ndarray::{Array2, ArrayViewMut2};

use crate::kernel::{self, PAD};
use crate::schema::{Field, Scaling};

#[inline(always)]
pub fn row<T>(values: &Array2<T>, sample: u32) -> &[T] {
    let width = values.ncols();
    &values.as_slice().expect("rows are contiguous")[sample as usize * width..][..width]
}

#[inline(always)]
pub fn scaled<T: Copy + Into<f32>>(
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
        // A short row is done sooner, so more of them must be on their way.
        (8192 / size_of_val(&all[..length]).max(1)).clamp(4, 16)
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

/// Where each stored value of a table with categories goes among its inputs.
#[derive(Clone, Debug)]
pub struct Expansion {
    /// For each field, its first input, and the shares that stand for an unknown category.
    fields: Vec<(usize, Option<Vec<f32>>)>,
    pub width: usize,
}

impl Expansion {
    /// `None` if there are no categories.
    pub fn new<'a>(fields: impl Iterator<Item = Field<'a>>) -> Option<Self> {
        let mut width = 0;
        let place = |field: Field| {
            width += field.width();
            (
                width - field.width(),
                if let Field::OneHot(shares) = field { Some(shares.to_vec()) } else { None },
            )
        };
        let fields: Vec<_> = fields.map(place).collect();
        fields.iter().any(|(_, shares)| shares.is_some()).then_some(Self { fields, width })
    }

    /// Writes the inputs from number `first` on.
    #[inline(always)]
    pub fn gather(&self, values: &Array2<f32>, samples: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let from = self.fields.partition_point(|(input, _)| *input <= first) - 1;
        let to = self.fields.partition_point(|(input, _)| *input < first + out.ncols());
        samples.iter().take(32).for_each(|&sample| kernel::prefetch(&row(values, sample)[from..to]));
        for (&sample, out) in samples.iter().zip(kernel::rows_mut(out)) {
            out.fill(0.0);
            let mut set = |input: usize, value: f32| {
                if let Some(out) = out.get_mut(input.wrapping_sub(first)) {
                    *out = value;
                }
            };
            for ((input, shares), &value) in self.fields[from..to].iter().zip(&row(values, sample)[from..to])
            {
                match shares {
                    None => set(*input, value),
                    Some(_) if value >= 0.0 => set(input + value as usize, 1.0),
                    Some(shares) => (*input..).zip(shares).for_each(|(input, &share)| set(input, share)),
                }
            }
        }
    }
}
