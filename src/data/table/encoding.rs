//! Turning rows into inputs: numbers scaled, categories one-hot, missing cells filled with the mean.

use foldhash::HashMap;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Meaning};
use super::derived::Derived;
use super::oddities::ImputationStats;
use super::sheet::{Header, Table};
use crate::Result;
use crate::data::memory;
use crate::text::{class_key, counted, tidy};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    /// `(value − centre) × factor`, with `fill` for a missing value.
    Number {
        centre: f64,
        factor: f64,
        fill: f64,
        /// What may follow the number in a cell.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unit: Option<String>,
    },
    /// One input for each of the sorted `names`. A missing or unseen value gives their `shares`.
    Categories { names: Vec<String>, shares: Vec<f32> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its place in the heading.
    pub source: usize,
    #[serde(flatten)]
    pub kind: Kind,
}

impl Column {
    pub fn width(&self) -> usize {
        match &self.kind {
            Kind::Number { .. } => 1,
            Kind::Categories { names, .. } => names.len(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub heading: Header,
    pub label: usize,
    pub columns: Vec<Column>,
    pub derived: Vec<Derived>,
}

/// What two spellings of a category share. Short codes keep their case: `Aa` is not `AA`.
pub(super) fn category_key(text: &str) -> String {
    let is_code = text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_code { tidy(text) } else { class_key(text) }
}

/// A scaled number as an input. The limit keeps one wild cell from making a score infinite.
#[inline]
pub fn scaled(value: f64, centre: f64, factor: f64) -> f32 {
    ((value - centre) * factor).clamp(-1e18, 1e18) as f32
}

impl Encoding {
    pub fn name(&self, column: &Column) -> &str {
        &self.heading.names[column.source]
    }

    pub fn width(&self) -> usize {
        let derived = self.derived.iter().flat_map(|derived| derived.values(0.0, 0.0)).count();
        self.columns.iter().map(Column::width).sum::<usize>() + derived
    }

    /// Whether it is two numeric columns and nothing else.
    pub fn is_plane(&self) -> bool {
        matches!(
            &self.columns[..],
            [Column { kind: Kind::Number { .. }, .. }, Column { kind: Kind::Number { .. }, .. }]
        )
    }

    pub fn is_sound(&self) -> bool {
        let is_sound = |column: &Column| {
            let lists_agree =
                !matches!(&column.kind, Kind::Categories { names, shares } if names.len() != shares.len());
            column.source < self.heading.names.len() && lists_agree
        };
        self.label < self.heading.names.len()
            && self.columns.iter().all(is_sound)
            && (self.derived.is_empty() || self.is_plane())
    }

    /// Each column, with the place of its first input.
    pub fn places(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns
            .iter()
            .scan(0, |next, column| Some((std::mem::replace(next, *next + column.width()), column)))
    }

    pub fn input_names(&self) -> Vec<String> {
        let of_column = |column: &Column| match &column.kind {
            Kind::Number { .. } => vec![self.name(column).to_owned()],
            Kind::Categories { names, .. } => {
                names.iter().map(|name| format!("{} = {name}", self.name(column))).collect()
            }
        };
        let derived = self
            .derived
            .iter()
            .flat_map(|derived| derived.names(self.name(&self.columns[0]), self.name(&self.columns[1])));
        self.columns.iter().flat_map(of_column).chain(derived).collect()
    }

    /// Fills in the derived inputs from the first two.
    pub fn derive(&self, inputs: &mut [f32]) {
        if let [x, y, rest @ ..] = inputs {
            for (input, value) in
                rest.iter_mut().zip(self.derived.iter().flat_map(|derived| derived.values(*x, *y)))
            {
                *input = value;
            }
        }
    }

    /// The inputs of every row of `tables`.
    pub fn encode(&self, tables: &[Table]) -> Result<(Array2<f32>, ImputationStats)> {
        const PART: usize = 1 << 16;
        let (rows, width) = (tables.iter().map(Table::rows).sum::<usize>(), self.width());
        let what = format!("{} of {}", counted(rows, "row"), counted(width, "input"));
        memory::require(&what, 4 * (rows * width) as u64, |_| {
            "use fewer rows, or --ignore columns with many categories".into()
        })?;
        let (mut inputs, mut oddities) = (crate::kernel::zeros(rows * width), ImputationStats::default());
        let mut rest = &mut inputs[..];
        for table in tables {
            if self.columns.iter().any(|column| matches!(column.kind, Kind::Number { unit: Some(_), .. })) {
                table.check_unit_decimal()?;
            }
            let sources = self.sources_in(table)?;
            let part_rows = (PART / width).max(256);
            let own = rest.split_off_mut(..table.rows() * width).expect("sized for all the tables");
            let encode = |(part, inputs)| self.encode_rows(table, &sources, part * part_rows, inputs);
            let parts: Vec<_> = own.par_chunks_mut(part_rows * width).enumerate().map(encode).collect();
            for part in parts {
                oddities.merge(part);
            }
        }
        Ok((Array2::from_shape_vec((rows, width), inputs).expect("sized so above"), oddities))
    }

    fn encode_rows(
        &self,
        table: &Table,
        sources: &[usize],
        first: usize,
        inputs: &mut [f32],
    ) -> ImputationStats {
        let mut oddities = ImputationStats::default();
        let mut categories = HashMap::<(usize, Cell), Option<usize>>::default();
        for (row, inputs) in (first..).zip(inputs.chunks_mut(self.width())) {
            let cells = table.row(row);
            for ((place, column), &source) in self.places().zip(sources) {
                let (cell, meaning) = (cells[source], table.meaning(cells[source]));
                let example = || {
                    format!(
                        "\"{}\" in \"{}\", line {}",
                        table.spell(cell),
                        self.name(column),
                        table.line(row)
                    )
                };
                match (&column.kind, meaning) {
                    (&Kind::Number { centre, factor, .. }, Meaning::Number(value)) => {
                        inputs[place] = scaled(value, centre, factor);
                    }
                    (Kind::Number { centre, factor, fill, unit }, _) => {
                        let amount = table.amount(cell, unit.as_deref());
                        inputs[place] = scaled(amount.unwrap_or(*fill), *centre, *factor);
                        match (amount, meaning) {
                            (None, Meaning::Text) => oddities.strays.add(example),
                            (None, _) => oddities.missing += 1,
                            _ => {}
                        }
                    }
                    (Kind::Categories { names, shares }, _) => {
                        let find = || names.binary_search(&category_key(&table.spell(cell))).ok();
                        if let Some(category) = *categories.entry((source, cell)).or_insert_with(find) {
                            inputs[place + category] = 1.0;
                        } else {
                            inputs[place..][..shares.len()].copy_from_slice(shares);
                            if meaning == Meaning::Missing {
                                oddities.missing += usize::from(shares[..] != [0.0]);
                            } else {
                                oddities.unseen.add(example);
                            }
                        }
                    }
                }
            }
            if !self.derived.is_empty() {
                self.derive(inputs);
            }
        }
        oddities
    }
}
