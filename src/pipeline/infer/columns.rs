//! Deciding from the training rows what each column is: numbers, categories, dates, text, or of no use.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;

use super::label::is_na_a_code;
use super::profile::{self, ColumnView, Profile};
use super::{dates, ids, numbers, text};
use crate::dataset::ColumnOverrides;
use crate::error::{Remedy, Result, Setting, refuse};
use crate::note::{Note, Unused};
use crate::read::table::{CellValue, Table};
use crate::schema::{Column, Encoder, Scale, TableSchema};
use crate::text::{fold, some_of};

/// A column with more categories keeps its commonest.
const MOST_CATEGORIES: usize = 200;

#[derive(Clone, Copy)]
pub struct TrainingRows<'a> {
    pub table: &'a Table,
    pub rows: &'a [u32],
    pub label: usize,
    /// The column that groups the split.
    pub group: Option<usize>,
}

/// What the user has said of one column.
#[derive(Clone, Copy, PartialEq)]
enum Override {
    None,
    Keep,
    Categorical,
    Text,
}

enum ColumnRole {
    Input(Encoder, Option<Note>),
    Unused(Unused),
}

impl TrainingRows<'_> {
    pub fn fit(&self, overrides: &ColumnOverrides, scale: Scale) -> Result<(TableSchema, Vec<Note>)> {
        let table = self.table;
        let set = |names: &[String]| table.columns(names).map(HashSet::from_iter);
        let (ignored, kept) = (set(&overrides.ignore)?, set(&overrides.keep)?);
        let (categorical, texts) = (set(&overrides.categorical)?, set(&overrides.text)?);
        let misplaced = [(&ignored, Setting::Ignore), (&kept, Setting::Use), (&texts, Setting::Text)];
        if let Some((_, setting)) = misplaced.into_iter().find(|(columns, _)| columns.contains(&self.label)) {
            refuse!(Remedy::LeaveOut(setting) => "{}: \"{}\" is the label", table.name, table.header.names[self.label]);
        }
        let profiles = profile::of_columns(table, self.rows);
        let decide = |column: usize| {
            let view = ColumnView { table, column, rows: self.rows };
            // A lone column that counts upwards is the measurement, or there would be nothing to learn from.
            let is_alone = table.width() == 2 && profiles[column].words == 0 && !ids::is_id_name(view.name());
            let said = match () {
                () if ignored.contains(&column) => return Ok(ColumnRole::Unused(Unused::Ignored)),
                () if texts.contains(&column) => Override::Text,
                () if categorical.contains(&column) => Override::Categorical,
                () if kept.contains(&column) => Override::Keep,
                () if self.group == Some(column) => return Ok(ColumnRole::Unused(Unused::Group)),
                () => Override::None,
            };
            match role(view, &profiles[column], said, scale)? {
                ColumnRole::Unused(Unused::Id) if is_alone => {
                    role(view, &profiles[column], Override::Keep, scale)
                }
                role => Ok(role),
            }
        };
        let sources: Vec<usize> = (0..table.width()).filter(|&column| column != self.label).collect();
        let roles: Vec<Result<ColumnRole>> = sources.par_iter().map(|&column| decide(column)).collect();

        let (mut columns, mut unused, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        for (source, role) in sources.into_iter().zip(roles) {
            match role? {
                ColumnRole::Input(encoder, remark) => {
                    columns.push(Column { source, encoder });
                    remarks.extend(remark);
                }
                ColumnRole::Unused(why) => unused.push((table.header.names[source].clone(), why)),
            }
        }
        if unused.len() + 1 == table.width() {
            let names = some_of(unused.iter().map(|(name, _)| name), 8);
            match unused.len() {
                0 => refuse!(
                    "{}: it has only the label, and nothing to learn from; is its separator unusual?",
                    table.name
                ),
                _ => {
                    refuse!(Remedy::KeepColumn => "{}: no column is left to learn from after leaving out ids, names and constants ({names})", table.name)
                }
            }
        }
        let schema = TableSchema {
            header: table.header.clone(),
            numbers: Some(table.numbers),
            subheaders: table.subheaders.clone(),
            label: self.label,
            columns,
            derived: overrides.derived.clone(),
        };
        if !schema.is_sound() {
            refuse!(Remedy::LeaveOut(Setting::Inputs) => "{}: it does not have exactly two numeric columns", table.name);
        }
        let notes = [describe(&schema)]
            .into_iter()
            .chain((!unused.is_empty()).then_some(Note::UnusedColumns(unused)));
        Ok((schema, notes.chain(remarks.into_iter().take(5)).collect()))
    }
}

fn role(view: ColumnView, profile: &Profile, said: Override, scale: Scale) -> Result<ColumnRole> {
    let (keep, filled) = (said != Override::None, profile.filled());
    match said {
        Override::Text => return Ok(ColumnRole::Input(Encoder::Text(text::encoder(view)), None)),
        _ if filled == 0 && (profile.gaps == 0 || !keep) => return Ok(ColumnRole::Unused(Unused::Empty)),
        Override::Categorical => return Ok(categories(view, keep)),
        _ => {}
    }
    let with_unit = if profile.words > 0 { numbers::with_one_unit(view, profile) } else { None };
    let number = |unit: Option<String>, values, remark| {
        let encoder = numbers::encoder(view, (unit, values), profile.is_whole, scale);
        let is_constant = values.low >= values.high && !encoder.indicator;
        if is_constant && !keep {
            ColumnRole::Unused(Unused::Constant)
        } else {
            ColumnRole::Input(Encoder::Number(encoder), remark)
        }
    };
    if let Some((unit, amounts)) = &with_unit {
        return Ok(number(
            Some(unit.clone()),
            amounts,
            Some(Note::Unit { column: view.name().to_owned(), unit: unit.clone() }),
        ));
    }
    if 2 * profile.numbers.count <= filled {
        if !dates::are_dates(view) {
            return Ok(categories(view, keep));
        }
        return Ok(dates::encoder(view)?.map_or(ColumnRole::Unused(Unused::Constant), |date| {
            ColumnRole::Input(Encoder::Date(date), None)
        }));
    }
    if 20 * (profile.words + profile.limits) > filled {
        let cells: HashSet<_> = view.filled().collect();
        let words = cells
            .iter()
            .filter(|&&cell| matches!(view.table.value(cell), CellValue::Text | CellValue::Quantity(_)))
            .count();
        if words > 5 || (cells.len() <= 10 && profile.words + profile.limits > 2) {
            return Ok(match categories(view, keep) {
                ColumnRole::Input(encoder, _) => {
                    ColumnRole::Input(encoder, Some(Note::MixedColumn(view.name().to_owned())))
                }
                unused @ ColumnRole::Unused(_) => unused,
            });
        }
    }
    Ok(if !keep && ids::is_numeric_id(view, profile) {
        ColumnRole::Unused(Unused::Id)
    } else {
        number(None, &profile.numbers, None)
    })
}

/// A column of words is categories if its values repeat, and else free text, names or ids.
fn categories(view: ColumnView, keep: bool) -> ColumnRole {
    let (table, cells) = (view.table, view.counts());
    let present = || cells.iter().filter(|(cell, _)| table.value(**cell) != CellValue::Missing);
    let (distinct, filled) = (present().count(), present().map(|(_, count)| count).sum::<usize>());
    let hardly_repeats = (distinct == filled && distinct > 4) || (2 * distinct > filled && distinct > 20);
    if !keep && (hardly_repeats || distinct > MOST_CATEGORIES) && text::is_free_text(view) {
        return ColumnRole::Input(Encoder::Text(text::encoder(view)), None);
    }
    if !keep && hardly_repeats {
        let is_one_word = !view.sample().into_iter().any(|cell| table.spell(cell).contains(' '));
        return ColumnRole::Unused(if distinct == filled && is_one_word {
            Unused::Id
        } else {
            Unused::Names
        });
    }
    let is_na_a_value = is_na_a_code(present().map(|(&cell, _)| table.spell(cell)));
    let mut counts = BTreeMap::<String, usize>::new();
    for (&cell, count) in &cells {
        let text = table.spell(cell);
        let is_missing = table.value(cell) == CellValue::Missing && !(is_na_a_value && text == "NA");
        *counts.entry(if is_missing { String::new() } else { fold(&text) }).or_default() += count;
    }
    if counts.len() == 1 && !keep {
        return ColumnRole::Unused(Unused::Constant);
    }
    let mut kept: Vec<(String, usize)> = counts.into_iter().collect();
    kept.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    kept.truncate(if keep { 10 * MOST_CATEGORIES } else { MOST_CATEGORIES });
    kept.sort();
    let (names, shares) =
        kept.into_iter().map(|(name, count)| (name, count as f32 / view.rows.len() as f32)).unzip();
    ColumnRole::Input(Encoder::Categories { names, shares }, None)
}

fn describe(schema: &TableSchema) -> Note {
    let (mut numbers, mut categories, mut dates, mut texts) = (0, Vec::new(), Vec::new(), Vec::new());
    for column in &schema.columns {
        let name = || schema.name(column).to_owned();
        match &column.encoder {
            Encoder::Number(_) => numbers += 1,
            Encoder::Categories { names, .. } => categories.push((name(), names.len())),
            Encoder::Date(_) => dates.push(name()),
            Encoder::Text(text) => texts.push((name(), text.terms.len())),
        }
    }
    Note::Inputs { count: schema.width() + schema.terms(), numbers, categories, dates, texts }
}
