//! Columns that give the label away, which may mean that they leak it.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::dataset::Targets;
use crate::dataset::split::Grouping;
use crate::note::Note;
use crate::read::table::Table;
use crate::schema::{Column, Encoder, TableSchema};
use crate::text::fold;

pub fn find(
    table: &Table,
    schema: &TableSchema,
    train: &[u32],
    targets: &Targets,
    grouping: &Grouping,
) -> Option<Note> {
    // A copy would vouch for its original.
    let is_first = |&&row: &&u32| grouping.groups.as_ref().is_none_or(|groups| groups[row as usize] == row);
    let rows: Vec<u32> = train.iter().filter(is_first).copied().collect();
    let most = (2_000_000 / schema.columns.len()).clamp(200, 2000);
    let rows: Vec<u32> = rows.iter().copied().step_by(rows.len().div_ceil(most).max(1)).collect();
    let classes = rows.iter().map(|&row| targets.stratum(row)).collect::<HashSet<_>>().len();
    let gives_away = |column: &&Column| {
        let pair = |&row: &u32| {
            let cell = table.row(row as usize)[column.source];
            let value = match &column.encoder {
                Encoder::Number(number) => number.value(table, cell).unwrap_or(number.fill),
                Encoder::Categories { names, .. } => {
                    names.binary_search(&fold(&table.spell(cell))).map_or(-1.0, |place| place as f64)
                }
                Encoder::Date(_) | Encoder::Text(_) => 0.0,
            };
            (value, targets.stratum(row) as u32)
        };
        classes > 1 && gives_away(rows.iter().map(pair).collect(), classes)
    };
    let names: Vec<String> =
        schema.columns.par_iter().filter(gives_away).map(|column| schema.name(column).to_owned()).collect();
    (!names.is_empty()).then_some(Note::PossibleLeak(names))
}

/// Whether these values, each with its label, give the labels away almost without fail.
fn gives_away(mut pairs: Vec<(f64, u32)>, classes: usize) -> bool {
    let commonest = |pairs: &[(f64, u32)]| {
        let runs = pairs.chunk_by(|a, b| a.1 == b.1);
        runs.map(|run| (run.len(), run[0].1)).max().unwrap_or_default()
    };
    pairs.sort_unstable_by_key(|pair| pair.1);
    let guessing_mistakes = pairs.len() - commonest(&pairs).0;
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A value that occurs once can only be judged by its neighbour.
    let (mut mistakes, mut previous) = (0, None);
    for same in pairs.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        let (count, label) = commonest(same);
        mistakes +=
            same.len() - count + usize::from(count == 1 && previous.is_some_and(|other| other != label));
        previous = Some(label);
    }
    let mistakes = mistakes.saturating_sub(classes.saturating_sub(1));
    classes > 1
        && pairs.len() >= (10 * classes).max(50)
        && 50 * mistakes <= pairs.len()
        && 10 * mistakes < guessing_mistakes
}
