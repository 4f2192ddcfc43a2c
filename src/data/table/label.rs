//! Which column is the label.

use foldhash::HashSet;
use rayon::prelude::*;

use super::cell::Meaning;
use super::sheet::Table;
use crate::data::labels::Labels;
use crate::data::{DataSpec, MOST_CLASSES};
use crate::error::{LabelCandidate, refuse};
use crate::text::{class_key, grouped};
use crate::{Error, Result};

/// A column of numbers with more values than this is not taken for the label unasked.
const FEW_NUMBERS: usize = 20;
const FEW_WORDS: usize = 100;

/// The different values of a column, counted no further than any label could go.
#[derive(Clone, Copy)]
struct Variety {
    column: usize,
    values: usize,
    /// The lowest and the highest, if all are numbers.
    range: Option<(f64, f64)>,
    is_whole: bool,
}

impl Variety {
    fn of(table: &Table, column: usize) -> Self {
        let mut cells = HashSet::default();
        for cell in table.cells_of(column).filter(|&cell| table.meaning(cell) != Meaning::Missing) {
            if cells.insert(cell) && cells.len() > 2 * MOST_CLASSES {
                break;
            }
        }
        let numbers: Vec<f64> = cells.iter().filter_map(|&cell| table.meaning(cell).number()).collect();
        // A stray word or two does not make a measurement a column of words.
        let is_numeric = 2 * numbers.len() > cells.len();
        let range =
            numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &each| (low.min(each), high.max(each)));
        let values = cells.iter().map(|&cell| class_key(&table.spell(cell))).collect::<HashSet<_>>().len();
        let is_whole = !is_numeric || numbers.iter().all(|number| number.fract() == 0.0);
        Self { column, values, range: is_numeric.then_some(range), is_whole }
    }

    fn is_few(self, rows: usize) -> bool {
        let most = match self.range {
            Some(_) if !self.is_whole => 2,
            Some(_) => FEW_NUMBERS,
            None => FEW_WORDS,
        };
        (2..=most.min((rows / 2).max(2))).contains(&self.values)
    }

    /// Whether it measures an amount: many values, with fractions, gaps or few repeats.
    fn is_continuous(self, rows: usize) -> bool {
        self.range.is_some_and(|(low, high)| {
            let is_scattered = !self.is_whole || high - low >= 2.0 * self.values as f64;
            let hardly_repeats = 2 * self.values > rows;
            if self.values > FEW_NUMBERS {
                is_scattered || hardly_repeats
            } else {
                self.values > 2 && !self.is_whole && hardly_repeats
            }
        })
    }
}

/// The column that is `named`, or else the one that can only be the label.
pub fn choose(table: &Table, named: Option<&str>, passed_over: &[usize]) -> Result<usize> {
    if let Some(name) = named {
        return table.column(name, "--label");
    }
    let is_open = |column: &usize| !passed_over.contains(column);
    if let Some(column) = ["label", "target"].iter().find_map(|name| table.heading.find(name).filter(is_open))
    {
        return Ok(column);
    }
    let rows = table.rows();
    let varieties: Vec<Variety> =
        (0..table.width()).into_par_iter().filter(is_open).map(|column| Variety::of(table, column)).collect();
    let possible = |each: &&Variety| {
        (2..=MOST_CLASSES.min((rows / 2).max(2))).contains(&each.values) && !each.is_continuous(rows)
    };
    let mut few: Vec<&Variety> = varieties.iter().filter(|each| each.is_few(rows)).collect();
    // A last column of many classes is as likely a label as a column of few beside it.
    let many_last = varieties.last().filter(|last| !last.is_few(rows)).filter(possible);
    match few[..] {
        [only] if many_last.is_none() => return Ok(only.column),
        [.., last]
            if !table.heading.has_header
                && last.column + 1 == table.width()
                && few.iter().all(|other| last.values <= other.values) =>
        {
            return Ok(last.column);
        }
        [] => few = varieties.iter().filter(possible).collect(),
        _ => few.extend(many_last),
    }
    if few.is_empty() {
        refuse!(
            "{}: no column has a few repeated values, as a label does; name one with --label",
            table.name
        );
    }
    let candidate = |each: &Variety| LabelCandidate {
        column: if table.heading.has_header {
            table.heading.names[each.column].clone()
        } else {
            (each.column + 1).to_string()
        },
        values: each.values,
    };
    Err(Error::NeedsLabel { file: table.name.clone(), candidates: few.into_iter().map(candidate).collect() })
}

/// The labels in `column`, unless they are amounts.
pub fn read(table: &Table, column: usize, spec: &DataSpec) -> Result<Labels> {
    if table.columns(&spec.categorical, "--categorical")?.contains(&column) {
        return Ok(table.literal_classes(column));
    }
    let variety = Variety::of(table, column);
    if let Some((low, high)) = variety.range.filter(|_| variety.is_continuous(table.rows())) {
        refuse!(
            "{}: the label \"{}\" is continuous ({} or more values, from {low} to {high}), and perceptui \
             predicts classes, not amounts; bin it into classes, choose another column with --label, or if \
             the numbers are codes, name it with --categorical",
            table.name,
            table.heading.names[column],
            grouped(variety.values),
        );
    }
    Ok(if spec.reads_as_version_1 { table.labels(column) } else { table.find_classes(column) })
}
