//! Deciding from the training rows what each column is: numbers, categories, or of no use.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::cell::Meaning;
use super::encoding::{Column, Encoding, Kind, category_key};
use super::profile::{self, Profile};
use super::sheet::Table;
use crate::Result;
use crate::data::scaling::RunningStats;
use crate::data::{DataSpec, Scale};
use crate::error::refuse;
use crate::text::{counted, grouped, some_of};

/// A column with more categories keeps its commonest.
const MOST_CATEGORIES: usize = 200;

#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub table: &'a Table,
    pub rows: &'a [u32],
    pub labels: &'a [u32],
    pub label: usize,
    pub group: Option<usize>,
}

/// What the flags say of one column.
#[derive(Clone, Copy)]
struct Orders {
    keep: bool,
    categorical: bool,
    reads_units: bool,
}

/// A column's encoding with any remark on it, or why it is left out.
type Fate = Result<(Kind, Option<String>), &'static str>;

const AN_ID: &str = "an id";

impl Training<'_> {
    /// The encoding, and a few lines that describe it.
    pub fn learn(&self, spec: &DataSpec, scale: Scale) -> Result<(Encoding, Vec<String>)> {
        let table = self.table;
        let ignored = table.columns(&spec.ignore, "--ignore")?;
        let kept = table.columns(&spec.keep, "--use")?;
        let categorical = table.columns(&spec.categorical, "--categorical")?;
        if [&ignored, &kept].iter().any(|columns| columns.contains(&self.label)) {
            let name = &table.heading.names[self.label];
            refuse!("{}: \"{name}\" is the label; take it out of --ignore and --use", table.name);
        }
        let profiles = profile::of_columns(table, self.rows);
        let decide = |keep_all: bool| -> Vec<(usize, Fate)> {
            let fate = |column: usize| {
                let categorical = categorical.contains(&column);
                let reads_units = !categorical && !spec.reads_as_version_1;
                let orders = Orders {
                    keep: keep_all || categorical || kept.contains(&column),
                    categorical,
                    reads_units,
                };
                match column {
                    _ if ignored.contains(&column) => Err("--ignore"),
                    _ if self.group == Some(column) && !kept.contains(&column) => Err("--group"),
                    _ => self.fate(column, &profiles[column], orders, scale),
                }
            };
            (0..table.width())
                .into_par_iter()
                .filter(|&column| column != self.label)
                .map(|column| (column, fate(column)))
                .collect()
        };
        let mut fates = decide(false);
        // A lone column that counts upwards is the measurement, or there would be nothing to learn from.
        if matches!(fates[..], [(column, Err(AN_ID))] if profiles[column].words == 0 && !is_id_name(&table.heading.names[column]))
        {
            fates = decide(true);
        }

        let (mut columns, mut left_out, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        for (source, fate) in fates {
            match fate {
                Ok((kind, remark)) => {
                    columns.push(Column { source, kind });
                    remarks.extend(remark);
                }
                Err(why) => left_out.push(format!("{} ({why})", table.heading.names[source])),
            }
        }
        if columns.is_empty() {
            let why = if left_out.is_empty() { "it has only the label".into() } else { some_of(left_out, 8) };
            refuse!("{}: no column is left to learn from: {why}; --use keeps a column", table.name);
        }
        let encoding = Encoding {
            heading: table.heading.clone(),
            label: self.label,
            columns,
            derived: spec.derived.clone(),
        };
        if !encoding.is_sound() {
            refuse!(
                "{}: --inputs needs a table of exactly two numeric columns; --ignore leaves others out",
                table.name
            );
        }
        let mut notes = vec![describe(&encoding)];
        if !left_out.is_empty() {
            notes.push(format!("left out: {}", some_of(left_out, 12)));
        }
        notes.extend(remarks.into_iter().take(5));
        Ok((encoding, notes))
    }

    fn fate(&self, column: usize, profile: &Profile, orders: Orders, scale: Scale) -> Fate {
        let (numbers, name) = (&profile.numbers, &self.table.heading.names[column]);
        let filled = numbers.count + profile.words;
        if filled == 0 && (profile.gaps == 0 || !orders.keep) {
            return Err("empty");
        }
        // A tick column: one value, and blanks that mean its absence.
        let has_blanks = filled + profile.gaps + 1 < self.rows.len();
        if has_blanks && filled > 1 && numbers.low >= numbers.high {
            let names: Vec<String> = self.counts(column).into_keys().collect();
            if names.len() == 1 {
                return Ok((Kind::Categories { names, shares: vec![0.0] }, None));
            }
        }
        let mostly_numbers = 2 * numbers.count > filled;
        let could_have_unit = orders.reads_units && profile.words > 0;
        let measured = could_have_unit.then(|| self.table.measured(column, self.rows, numbers)).flatten();
        if let Some((unit, amounts)) = measured {
            let remark = format!("\"{name}\" is read as numbers in {unit}");
            return Ok((number(&amounts, Some(unit), orders.keep, scale)?, Some(remark)));
        }
        if orders.categorical || !mostly_numbers {
            return Ok((categories(self.counts(column), orders.keep)?, None));
        }
        if profile.words > 0 && 20 * profile.words > filled {
            let counts = self.counts(column);
            let words = counts.keys().filter(|key| key.parse::<f64>().is_err()).count();
            if words > 5 || (counts.len() <= 10 && profile.words > 2) {
                let remark = format!("\"{name}\" mixes numbers and words, so it is read as categories");
                return Ok((categories(counts, orders.keep)?, Some(remark)));
            }
        }
        let kind = number(numbers, None, orders.keep, scale)?;
        if !orders.keep && self.is_id(column, profile) {
            return Err(AN_ID);
        }
        Ok((kind, None))
    }

    /// How often each category occurs.
    fn counts(&self, column: usize) -> BTreeMap<String, usize> {
        let mut cells = HashMap::<_, usize>::default();
        for &row in self.rows {
            *cells.entry(self.table.row(row as usize)[column]).or_default() += 1;
        }
        let mut counts = BTreeMap::new();
        for (cell, count) in
            cells.into_iter().filter(|&(cell, _)| self.table.meaning(cell) != Meaning::Missing)
        {
            *counts.entry(category_key(&self.table.spell(cell))).or_default() += count;
        }
        counts
    }

    /// A row counter, or whole numbers that are a key by their name or by leaving no gap.
    fn is_id(&self, column: usize, profile: &Profile) -> bool {
        let numbers = &profile.numbers;
        let span = numbers.high - numbers.low + 1.0;
        let heading = &self.table.heading;
        // pandas and R write their row index first, with no name.
        let is_index = column == 0 && heading.has_header && heading.is_unnamed(0);
        let is_named = is_index || is_id_name(&heading.names[column]);
        let is_dense = span <= self.table.rows() as f64 && span >= numbers.count as f64;
        if !profile.is_whole || !(is_named || is_dense) {
            return false;
        }
        let values = || {
            self.rows
                .iter()
                .filter_map(|&row| Some((f64::from(row), self.table.number(row as usize, column)?)))
        };
        let counts_rows =
            values().map(|(row, value)| (value - row) as i64).collect::<HashSet<_>>().len() == 1;
        let distinct = values().map(|(_, value)| value.to_bits()).collect::<HashSet<_>>().len();
        (is_named && 10 * distinct >= 9 * numbers.count)
            || (counts_rows && numbers.count >= 8)
            || (is_dense && distinct == numbers.count && distinct >= 40)
    }

    /// A remark on the columns that give the label away, if any do.
    pub fn giveaways(&self, encoding: &Encoding) -> Option<String> {
        let most = (2_000_000 / encoding.columns.len()).clamp(200, 2000);
        let rows: Vec<usize> = self
            .rows
            .iter()
            .step_by(self.rows.len().div_ceil(most).max(1))
            .map(|&row| row as usize)
            .collect();
        let classes = rows.iter().map(|&row| self.labels[row]).collect::<HashSet<_>>().len();
        let gives_away = |column: &&Column| {
            let value = |row: usize| match &column.kind {
                Kind::Number { fill, unit, .. } => {
                    self.table.amount_at(row, column.source, unit.as_deref()).unwrap_or(*fill)
                }
                Kind::Categories { names, .. } => names
                    .binary_search(&category_key(&self.table.text(row, column.source)))
                    .map_or(-1.0, |place| place as f64),
            };
            profile::gives_away(rows.iter().map(|&row| (value(row), self.labels[row])).collect(), classes)
        };
        let names: Vec<&str> =
            encoding.columns.par_iter().filter(gives_away).map(|column| encoding.name(column)).collect();
        (!names.is_empty()).then(|| {
            format!(
                "predicts the label almost perfectly by itself: {}; if that is a leak, --ignore it",
                some_of(names, 5)
            )
        })
    }
}

fn is_id_name(name: &str) -> bool {
    const NAMES: [&str; 6] = ["id", "key", "uuid", "idx", "rowid", "userid"];
    const WHOLE_NAMES: [&str; 7] = ["index", "no", "nr", "row", "#", "unnamed: 0", "serial"];
    let lower = name.to_lowercase();
    let is_camel = name.ends_with("Id") || (name.ends_with("ID") && name.chars().any(char::is_lowercase));
    is_camel
        || WHOLE_NAMES.contains(&lower.trim_end_matches('.'))
        || lower.split(|each: char| !each.is_alphanumeric()).any(|word| NAMES.contains(&word))
}

fn number(
    values: &RunningStats,
    unit: Option<String>,
    keep: bool,
    scale: Scale,
) -> Result<Kind, &'static str> {
    if !keep && values.low >= values.high {
        return Err("constant");
    }
    let (centre, factor) = values.affine(scale);
    Ok(Kind::Number { centre, factor, fill: values.mean(), unit })
}

fn categories(counts: BTreeMap<String, usize>, keep: bool) -> Result<Kind, &'static str> {
    let filled: usize = counts.values().sum();
    match counts.len() {
        _ if keep => {}
        1 => return Err("constant"),
        distinct if (distinct == filled && distinct > 4) || (2 * distinct > filled && distinct > 20) => {
            let is_key = distinct == filled && !counts.keys().any(|key| key.contains(' '));
            return Err(if is_key { AN_ID } else { "free text" });
        }
        _ => {}
    }
    let mut kept: Vec<(String, usize)> = counts.into_iter().collect();
    kept.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    kept.truncate(if keep { 10 * MOST_CATEGORIES } else { MOST_CATEGORIES });
    kept.sort();
    let (names, shares) = kept.into_iter().map(|(name, count)| (name, count as f32 / filled as f32)).unzip();
    Ok(Kind::Categories { names, shares })
}

fn describe(encoding: &Encoding) -> String {
    let one_hot = encoding.columns.iter().filter_map(|column| match &column.kind {
        Kind::Categories { names, .. } => {
            Some(format!("{} ({})", encoding.name(column), grouped(names.len())))
        }
        Kind::Number { .. } => None,
    });
    let one_hot: Vec<String> = one_hot.collect();
    let numeric = counted(encoding.columns.len() - one_hot.len(), "numeric column");
    let inputs = counted(encoding.width(), "input");
    if one_hot.is_empty() {
        format!("{inputs} from {numeric}")
    } else {
        format!("{inputs} from {numeric} and the categories of {}", some_of(one_hot, 8))
    }
}
