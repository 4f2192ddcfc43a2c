//! The axes of the Dashboard's plot for regression.

use perceptui::dataset::Dataset;
use perceptui::schema::{Column, Encoder, NumberEncoder};

use crate::tui::widget::Range;

pub struct Fit {
    /// Of the label.
    pub range: Range,
    /// The table's only input column, if it has just one and that is a number.
    pub input: Option<Input>,
}

pub struct Input {
    pub name: String,
    pub range: Range,
    /// One for each shown sample.
    pub values: Vec<Option<f64>>,
    pub encoder: NumberEncoder,
}

impl Fit {
    pub fn of(data: &Dataset, shown: &[u32]) -> Option<Self> {
        let table = data.schema.table().filter(|_| data.is_regression())?;
        let input = match &table.columns[..] {
            [column @ Column { encoder: Encoder::Number(encoder), .. }] => {
                let values: Vec<_> =
                    shown.iter().map(|&sample| data.samples.number(sample, column)).collect();
                let range = Range::holding(values.iter().flatten().copied());
                Some(Input { name: table.name(column).to_owned(), range, values, encoder: encoder.clone() })
            }
            _ => None,
        };
        Some(Self {
            range: Range::holding(shown.iter().filter_map(|&sample| data.targets.get(sample)?.value())),
            input,
        })
    }
}
