//! The columns of a training table, and the inputs that each becomes.

use serde::{Deserialize, Serialize};

use super::{DateEncoder, Derived, NumberEncoder, TextEncoder};
use crate::read::table::{Header, NumberFormat};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Encoder {
    Number(NumberEncoder),
    /// One input for each of `names`, where the empty name stands for a missing cell. Any other value
    /// gives their `shares`.
    Categories {
        names: Vec<String>,
        shares: Vec<f32>,
    },
    Date(DateEncoder),
    Text(TextEncoder),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its place in the header.
    pub source: usize,
    #[serde(flatten)]
    pub encoder: Encoder,
}

/// One value that is stored for each sample. A category is stored as its number, since its inputs
/// are mostly zeros, and is expanded a batch at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    Value,
    /// A negative number gives these shares.
    OneHot(&'a [f32]),
}

impl Field<'_> {
    pub fn width(self) -> usize {
        if let Self::OneHot(shares) = self { shares.len() } else { 1 }
    }
}

impl Encoder {
    pub fn fields(&self) -> Vec<Field<'_>> {
        match self {
            Self::Number(number) => vec![Field::Value; 1 + usize::from(number.indicator)],
            Self::Categories { shares, .. } => vec![Field::OneHot(shares)],
            Self::Date(date) => [Field::Value]
                .into_iter()
                .chain(date.cycles.iter().map(|cycle| Field::OneHot(&cycle.shares)))
                .collect(),
            Self::Text(_) => vec![Field::Value],
        }
    }

    /// Its inputs, apart from words.
    pub fn width(&self) -> usize {
        self.fields().into_iter().map(Field::width).sum()
    }

    pub fn terms(&self) -> &[String] {
        if let Self::Text(text) = self { &text.terms } else { &[] }
    }

    fn is_sound(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Categories { names, shares } => names.len() == shares.len() && !names.is_empty(),
            Self::Date(date) => date.cycles.iter().all(|cycle| cycle.shares.len() == cycle.period.length()),
            Self::Text(text) => text.terms.len() == text.weights.len(),
        }
    }

    fn input_names(&self, name: &str) -> Vec<String> {
        match self {
            Self::Number(number) => [name.to_owned()]
                .into_iter()
                .chain(number.indicator.then(|| format!("{name} is missing")))
                .collect(),
            Self::Categories { names, .. } => {
                let name = |value: &String| {
                    if value.is_empty() { format!("{name} is missing") } else { format!("{name} = {value}") }
                };
                names.iter().map(name).collect()
            }
            Self::Date(date) => {
                let steps = date.cycles.iter().flat_map(|cycle| {
                    let first = usize::from(cycle.period != super::Period::Hour);
                    (first..first + cycle.shares.len())
                        .map(move |step| format!("{name}: {} {step}", cycle.period))
                });
                [format!("{name}: trend")].into_iter().chain(steps).collect()
            }
            Self::Text(_) => vec![format!("{name}: length")],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableSchema {
    #[serde(rename = "heading")]
    pub header: Header,
    /// `None` if it was not recorded, which leaves the decimal mark to each table.
    pub numbers: Option<NumberFormat>,
    /// The rows of units or types under the header.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subheaders: Vec<Vec<String>>,
    pub label: usize,
    pub columns: Vec<Column>,
    pub derived: Vec<Derived>,
}

impl TableSchema {
    pub fn name(&self, column: &Column) -> &str {
        &self.header.names[column.source]
    }

    pub fn derived_width(&self) -> usize {
        self.derived.iter().flat_map(|derived| derived.values(0.0, 0.0)).count()
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        let own = self.columns.iter().flat_map(|column| column.encoder.fields());
        own.chain(std::iter::repeat_n(Field::Value, self.derived_width()))
    }

    /// Its inputs, apart from words.
    pub fn width(&self) -> usize {
        self.fields().map(Field::width).sum()
    }

    pub fn terms(&self) -> usize {
        self.columns.iter().map(|column| column.encoder.terms().len()).sum()
    }

    /// Whether it is two numeric columns and nothing else.
    pub fn is_plane(&self) -> bool {
        self.columns.len() == 2
            && self.columns.iter().all(|column| matches!(column.encoder, Encoder::Number(_)))
    }

    pub fn is_sound(&self) -> bool {
        let is_sound = |column: &Column| column.source < self.header.names.len() && column.encoder.is_sound();
        self.label < self.header.names.len()
            && !self.columns.is_empty()
            && self.columns.iter().all(is_sound)
            && (self.derived.is_empty() || self.is_plane())
    }

    /// Each column, with the place of its first input.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns
            .iter()
            .scan(0, |next, column| Some((std::mem::replace(next, *next + column.encoder.width()), column)))
    }

    /// The inputs that measure something: numbers, and the trends of dates.
    pub fn numeric_inputs(&self) -> Vec<usize> {
        let is_numeric = |column: &Column| matches!(column.encoder, Encoder::Number(_) | Encoder::Date(_));
        self.places().filter(|(_, column)| is_numeric(column)).map(|(place, _)| place).collect()
    }

    /// Of the inputs apart from words.
    pub fn input_names(&self) -> Vec<String> {
        let derived = self
            .derived
            .iter()
            .flat_map(|derived| derived.names(self.name(&self.columns[0]), self.name(&self.columns[1])));
        self.columns
            .iter()
            .flat_map(|column| column.encoder.input_names(self.name(column)))
            .chain(derived)
            .collect()
    }

    /// Fills in the derived inputs, which come last, from the two columns' inputs.
    pub fn derive(&self, inputs: &mut [f32]) {
        if !self.derived.is_empty() {
            let (own, derived) = inputs.split_at_mut(inputs.len() - self.derived_width());
            let (x, y) = (own[0], own[self.columns[0].encoder.width()]);
            for (input, value) in
                derived.iter_mut().zip(self.derived.iter().flat_map(|each| each.values(x, y)))
            {
                *input = value;
            }
        }
    }
}
