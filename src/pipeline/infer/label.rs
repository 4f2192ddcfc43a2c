//! Which column is the label, and whether it holds classes or amounts.

use std::fmt::Display;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::numbers;
use super::profile::{self, ColumnView};
use crate::dataset::{ColumnOverrides, Labels, MOST_CLASSES};
use crate::error::{Error, LabelCandidate, Remedy, Result, refuse};
use crate::note::Note;
use crate::read::table::{Cell, CellValue, Table};
use crate::schema::{NumberEncoder, RunningStats, Scale, Target, Task};
use crate::text::{fold, grouped, tidy, truth};

/// A column of numbers with more values than this is not taken for the label unasked.
const FEW_NUMBERS: usize = 20;
const FEW_WORDS: usize = 100;

/// The different values of a column, counted no further than any classes could go.
struct Cardinality {
    column: usize,
    values: usize,
    /// The lowest and the highest, if most are numbers.
    range: Option<(f64, f64)>,
    is_whole: bool,
}

impl Cardinality {
    fn of(table: &Table, column: usize) -> Self {
        let mut cells = HashSet::default();
        for cell in table.cells_of(column).filter(|&cell| table.value(cell) != CellValue::Missing) {
            if cells.insert(cell) && cells.len() > 2 * MOST_CLASSES {
                break;
            }
        }
        let number = |&cell: &Cell| match table.value(cell) {
            CellValue::Number(number) => Some(number),
            // A few amounts with a unit, such as doses, are words.
            CellValue::Quantity(number) if cells.len() > FEW_NUMBERS => Some(number),
            _ => None,
        };
        let numbers: Vec<f64> = cells.iter().filter_map(number).collect();
        // A stray word or two does not make a measurement a column of words.
        let is_numeric = 2 * numbers.len() > cells.len();
        let range =
            numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &each| (low.min(each), high.max(each)));
        let values = if is_numeric && cells.len() > FEW_WORDS {
            cells.len()
        } else {
            cells.iter().map(|&cell| fold(&table.spell(cell))).collect::<HashSet<_>>().len()
        };
        let is_whole = !is_numeric || numbers.iter().all(|number| number.fract() == 0.0);
        Self { column, values, range: is_numeric.then_some(range), is_whole }
    }

    fn is_few(&self, rows: usize) -> bool {
        let most = match self.range {
            Some(_) if !self.is_whole => 2,
            Some(_) => FEW_NUMBERS,
            None => FEW_WORDS,
        };
        (2..=most.min((rows / 2).max(2))).contains(&self.values)
    }

    /// Whether it can only be an amount: many values, with fractions, gaps or few repeats.
    fn is_continuous(&self, rows: usize) -> bool {
        self.range.is_some_and(|(low, high)| {
            let is_scattered = !self.is_whole || high - low >= 2.0 * self.values as f64;
            let hardly_repeats = 2 * self.values > rows;
            if self.values > FEW_NUMBERS {
                is_scattered || hardly_repeats || self.values > MOST_CLASSES
            } else {
                self.values > 2 && !self.is_whole && hardly_repeats
            }
        })
    }

    /// Whether many whole numbers are counts and not class codes. Codes start at 0 or 1, and how
    /// common one is says nothing of the next, whereas the histogram of a count is smooth.
    fn are_counts(&self, table: &Table) -> bool {
        let Some((low, high)) = self.range.filter(|_| self.values > FEW_NUMBERS) else { return false };
        let mut histogram = vec![0.0; (high - low) as usize + 1];
        for number in table.cells_of(self.column).filter_map(|cell| table.value(cell).number()) {
            histogram[(number - low) as usize] += 1.0;
        }
        let mean = histogram.iter().sum::<f64>() / histogram.len() as f64;
        let covariance = |lag: usize| {
            histogram
                .iter()
                .zip(&histogram[lag..])
                .map(|(one, other)| (one - mean) * (other - mean))
                .sum::<f64>()
        };
        !(0.0..=1.0).contains(&low)
            || (covariance(1) > 0.5 * covariance(0) && covariance(0) > 3.0 * mean * histogram.len() as f64)
    }
}

/// The column that is `named`, or else the one that can only be the label.
pub fn choose(
    table: &Table,
    named: Option<&str>,
    passed_over: &[usize],
    overrides: &ColumnOverrides,
) -> Result<usize> {
    if let Some(name) = named {
        return table.column(name);
    }
    let is_open = |column: &usize| !passed_over.contains(column);
    if let Some(column) = ["label", "target"].iter().find_map(|name| table.header.find(name).filter(is_open))
    {
        return Ok(column);
    }
    let rows = table.rows();
    let all: Vec<Cardinality> = (0..table.width())
        .into_par_iter()
        .filter(is_open)
        .map(|column| Cardinality::of(table, column))
        .collect();
    let could_be_classes = |each: &&Cardinality| {
        (2..=MOST_CLASSES.min((rows / 2).max(2))).contains(&each.values) && !each.is_continuous(rows)
    };
    let mut candidates: Vec<&Cardinality> = all.iter().filter(|each| each.is_few(rows)).collect();
    // A last column of many classes is as likely a label as a column of few beside it.
    let many_last = all.last().filter(|last| !last.is_few(rows)).filter(could_be_classes);
    match candidates[..] {
        _ if overrides.task.or(overrides.likely_task) == Some(Task::Regress) => {
            candidates = all.iter().filter(|each| each.range.is_some() && each.values > 2).collect();
        }
        [only] if many_last.is_none() => return Ok(only.column),
        [.., last]
            if !table.header.has_header
                && last.column + 1 == table.width()
                && candidates.iter().all(|other| last.values <= other.values) =>
        {
            return Ok(last.column);
        }
        [] => {
            candidates =
                all.iter().filter(|each| could_be_classes(each) || each.is_continuous(rows)).collect();
        }
        _ => candidates.extend(many_last.or(all.last().filter(|last| last.is_continuous(rows)))),
    }
    if candidates.is_empty() {
        refuse!(Remedy::ChooseLabel => "{}: no column looks like a label", table.name);
    }
    // The label is most often last, and a long list is cut short.
    if candidates.len() > 8 {
        candidates.rotate_right(1);
    }
    let candidate = |each: &Cardinality| LabelCandidate {
        column: if table.header.has_header {
            table.header.names[each.column].clone()
        } else {
            (each.column + 1).to_string()
        },
        values: (!each.is_continuous(rows)).then_some(each.values),
    };
    Err(Error::NeedsLabel {
        file: table.name.clone(),
        candidates: candidates.into_iter().map(candidate).collect(),
    })
}

/// Whether `NA` is one more code beside these values, as it is beside `EU` and `APAC`: they are all
/// short and in capitals, and one has two letters.
pub fn is_na_a_code(values: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let mut has_pair = false;
    for value in values {
        let value = value.as_ref();
        if !(2..=5).contains(&value.len())
            || !value.bytes().all(|byte| byte.is_ascii_uppercase())
            || truth(value).is_some()
            || value == "OK"
        {
            return false;
        }
        has_pair |= value.len() == 2;
    }
    has_pair
}

/// The classes in a column. If it is `literal`, only an empty cell is missing, and case counts.
pub fn classes(table: &Table, column: usize, literal: bool) -> Labels {
    let mut is_missing = HashMap::default();
    for cell in table.cells_of(column) {
        is_missing.entry(cell).or_insert_with(|| {
            if literal { cell == Cell::EMPTY } else { table.value(cell) == CellValue::Missing }
        });
    }
    if is_na_a_code(
        is_missing.iter().filter(|(_, is_missing)| !**is_missing).map(|(&cell, _)| table.spell(cell)),
    ) {
        is_missing.iter_mut().for_each(|(&cell, is_missing)| *is_missing &= table.spell(cell) != "NA");
    }
    let cells = table.cells_of(column).map(|cell| (!is_missing[&cell]).then_some(cell));
    Labels::from_values(cells, |cell| table.spell(cell).into_owned(), if literal { tidy } else { fold })
}

/// `column` is the label's name, if the classes are from a table.
pub fn check_classes(classes: &[String], source: &impl Display, column: Option<&str>) -> Result<()> {
    let problem = match classes {
        [] => "nothing has a label".into(),
        [only] => format!("there is only one class, \"{only}\", and training needs two"),
        many if many.len() > MOST_CLASSES => {
            format!("{} classes is over the limit of {}", grouped(many.len()), grouped(MOST_CLASSES))
        }
        _ => return Ok(()),
    };
    match column {
        Some(column) => refuse!(Remedy::ChooseLabel => "{source}, \"{column}\": {problem}"),
        None => refuse!(
            "{source}: {problem}; put each class in a folder of its own, name the files like cat.1.jpg, or give the CSV that lists them"
        ),
    }
}

/// What the label's column holds, and whether it is amounts that could also be classes. An amount's
/// scale is left to [`standardise`].
pub fn target(table: &Table, column: usize, overrides: &ColumnOverrides) -> Result<(Target, bool)> {
    let (file, name) = (&table.name, &table.header.names[column]);
    let (literal, found) =
        (table.columns(&overrides.categorical)?.contains(&column), Cardinality::of(table, column));
    let is_continuous = found.is_continuous(table.rows());
    let task = match (overrides.task, overrides.likely_task) {
        (Some(task), _) => task,
        _ if literal => Task::Classify,
        (_, Some(Task::Classify)) if is_continuous => {
            refuse!(Remedy::Regress => "{file}: the label \"{name}\" is continuous, and this model predicts classes")
        }
        (_, Some(task)) => task,
        _ if is_continuous || found.are_counts(table) => Task::Regress,
        _ => Task::Classify,
    };
    if task == Task::Classify {
        let classes = classes(table, column, literal).names;
        check_classes(&classes, file, Some(name))?;
        return Ok((Target::Classes(classes), false));
    }
    let rows: Vec<u32> = (0..table.rows() as u32).collect();
    let (view, profile) =
        (ColumnView { table, column, rows: &rows }, profile::of_column(table, column, &rows));
    let (unit, values) = numbers::with_one_unit(view, &profile)
        .map_or((None, profile.numbers), |(unit, values)| (Some(unit), values));
    if 10 * values.count < 9 * profile.filled() {
        let word = view
            .filled()
            .find(|&cell| table.value(cell).number().is_none())
            .map(|cell| table.spell(cell))
            .unwrap_or_default();
        refuse!(Remedy::Classify => "{file}: the label \"{name}\" has words such as \"{word}\", and regression needs numbers");
    }
    let encoder =
        NumberEncoder { indicator: false, ..numbers::encoder(view, (unit, &values), false, Scale::None) };
    Ok((Target::Value(encoder), !is_continuous && overrides.task.is_none()))
}

/// Gives `encoder` the mean and the deviation of the training rows' labels.
pub fn standardise(
    encoder: &mut NumberEncoder,
    labels: impl Iterator<Item = f64>,
    could_be_classes: bool,
    table: &Table,
    column: usize,
) -> Result<Note> {
    let mut stats = RunningStats::about(encoder.fill);
    labels.for_each(|label| stats.add(label));
    if stats.low >= stats.high {
        refuse!(Remedy::ChooseLabel => "{}: the label \"{}\" has only one value, so there is nothing to learn", table.name, table.header.names[column]);
    }
    ((encoder.centre, encoder.factor), encoder.fill) = (stats.affine(Scale::Standard), stats.mean());
    Ok(Note::Regression { low: stats.low, high: stats.high, mean: stats.mean(), could_be_classes })
}
