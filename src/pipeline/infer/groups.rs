//! What a split must respect if its score is to be honest: repeated ids, copies, and the order of time.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::profile::ColumnView;
use super::{dates, ids};
use crate::dataset::near_duplicates::{self, UnionFind};
use crate::dataset::split::Grouping;
use crate::dataset::{Auto, DataSpec, Origin, Targets, Values};
use crate::error::{Remedy, Result, refuse};
use crate::note::SplitBy;
use crate::read::picture::has_picture_extension;
use crate::read::table::{Cell, CellValue, Table, date};

pub struct Found {
    pub grouping: Grouping,
    pub by: SplitBy,
    /// How many samples are copies of earlier ones.
    pub duplicates: usize,
    pub group_column: Option<usize>,
    /// For picture files, a number that copies share, among the given test set's too.
    pub families: Option<Vec<u32>>,
}

fn count_copies(groups: &[u32]) -> usize {
    groups.iter().zip(0..).filter(|&(&first, own)| first != own).count()
}

pub fn of_table(table: &Table, label: usize, spec: &DataSpec) -> Result<Found> {
    let (options, mut passed_over) = (&spec.split, table.columns(&spec.columns.ignore)?);
    let is_free = |column: &usize| {
        *column != label && !table.columns(&spec.columns.keep).is_ok_and(|kept| kept.contains(column))
    };
    let group_column = match &options.group {
        Auto::Column(name) => Some(table.column(name)?),
        Auto::Detect => {
            (0..table.width()).find(|&column| ids::is_repeated_id(table, column) && is_free(&column))
        }
        Auto::Off => None,
    };
    let time = match &options.time {
        Auto::Column(name) => {
            Some(table.column(name).and_then(|column| Ok((column, times(table, column)?)))?)
        }
        Auto::Detect if options.group.column().is_none() => (0..table.width())
            .filter(|&column| column != label)
            .find_map(|column| Some((column, dates_in_order(table, column)?))),
        _ => None,
    };
    passed_over.push(label);
    let distinctive = distinctive_columns(table, &passed_over);
    let mut sets = UnionFind::new(table.rows());
    if let Some(columns) = distinctive.as_ref().filter(|_| options.group != Auto::Off) {
        join_copies(table, columns, &mut sets);
    }
    let duplicates = count_copies(&sets.roots());
    // A column of times that the user names decides alone.
    let whole = group_column.filter(|_| options.time.column().is_none() || options.group.column().is_some());
    if let Some(column) = whole {
        sets.join_by(column_keys(table, column));
    }
    let name = |column: usize| table.header.names[column].clone();
    let by = match (&time, whole) {
        (Some((column, _)), group) => SplitBy::Time { column: name(*column), group: group.map(name) },
        (None, Some(column)) => SplitBy::Group(name(column)),
        (None, None) => SplitBy::Chance,
    };
    let groups = (duplicates > 0 || whole.is_some()).then(|| sets.roots().into());
    let grouping = Grouping {
        groups,
        times: time.map(|(_, times)| times.into()),
        are_distinctive: distinctive.is_some(),
    };
    Ok(Found { grouping, by, duplicates, group_column, families: None })
}

/// For each row, what it shares with the rows that have the same value in `column`. A missing value
/// is shared with none.
pub fn column_keys(table: &Table, column: usize) -> impl Iterator<Item = Result<String, usize>> {
    let key = |(row, cell)| {
        if table.value(cell) == CellValue::Missing {
            Err(row)
        } else {
            Ok(crate::text::fold(&table.spell(cell)))
        }
    };
    table.cells_of(column).enumerate().map(key)
}

/// Each row's date, or its number in a column such as a year. A row with none counts as the earliest.
fn times(table: &Table, column: usize) -> Result<Vec<i64>> {
    let in_order =
        |number: f64| if number < 0.0 { -((-number).to_bits() as i64) } else { number.to_bits() as i64 };
    let numbers: Vec<Option<i64>> =
        table.cells_of(column).map(|cell| table.value(cell).number().map(in_order)).collect();
    let is_most = |times: &[Option<i64>]| 2 * times.iter().flatten().count() > times.len();
    let times =
        if is_most(&numbers) { numbers } else { date::read_column(table, column, table.date_order)?.0 };
    if !is_most(&times) {
        refuse!(
            "{}: \"{}\" holds neither dates nor numbers, so it gives no order in time; name another column",
            table.name,
            table.header.names[column]
        );
    }
    Ok(times.into_iter().map(|time| time.unwrap_or(i64::MIN)).collect())
}

/// The column's dates, if they run one way. They may start again now and then, as for each shop.
fn dates_in_order(table: &Table, column: usize) -> Option<Vec<i64>> {
    const DAY: i64 = 86_400;
    let first: Vec<u32> = (0..table.rows().min(100) as u32).collect();
    let times = (table.number(0, column).is_none()
        && dates::are_dates(ColumnView { table, column, rows: &first }))
    .then(|| times(table, column).ok())??;
    let known = times.iter().filter(|&&time| time != i64::MIN && !(0..DAY).contains(&time));
    let (mut rises, mut falls) = (0, 0);
    for (earlier, later) in known.clone().zip(known.skip(1)) {
        rises += usize::from(later > earlier);
        falls += usize::from(later < earlier);
    }
    (rises.max(falls) >= 4 + 4 * rises.min(falls) + if rises.min(falls) > 0 { 10 } else { 0 })
        .then_some(times)
}

/// The columns that tell samples apart, if they vary so much that two equal rows are no coincidence.
/// A key, which differs even between copies, is not among them.
fn distinctive_columns(table: &Table, passed_over: &[usize]) -> Option<Vec<usize>> {
    /// Of a very wide table, these settle it, and the rest are taken as they are.
    const MOST_COLUMNS: usize = 100;
    let rows: Vec<usize> = (0..table.rows()).step_by(table.rows().div_ceil(1000).max(1)).collect();
    // The chance that two rows agree in every column so far, were the columns independent.
    let (mut columns, mut chance) = (Vec::new(), 1.0);
    for column in (0..table.width()).filter(|column| !passed_over.contains(column)) {
        if columns.len() < MOST_COLUMNS {
            let mut counts = HashMap::<Cell, usize>::default();
            rows.iter().for_each(|&row| *counts.entry(table.row(row)[column]).or_default() += 1);
            let is_measured = |&cell: &Cell| {
                table
                    .value(cell)
                    .number()
                    .map_or_else(|| table.spell(cell).contains(' '), |number| number.fract() != 0.0)
            };
            if counts.len() == rows.len() && !counts.keys().any(is_measured) {
                continue;
            }
            let agreeing: usize = counts.values().map(|count| count * (count - 1)).sum();
            chance *= agreeing as f64 / (rows.len() * (rows.len() - 1)).max(1) as f64;
        }
        columns.push(column);
    }
    (chance * (table.rows() as f64) < 0.25).then_some(columns)
}

fn join_copies(table: &Table, columns: &[usize], sets: &mut UnionFind) {
    /// With fewer different rows, the table is a list of the few cases there are.
    const FEWEST: usize = 30;
    let hash = |cells: &mut Vec<u64>, row: usize| {
        let all = table.row(row);
        cells.clear();
        // A copy may spell a number otherwise, as `$7.40` does 7.4.
        let plain = |cell| table.value(cell).number().map_or(cell, Cell::number);
        cells.extend(columns.iter().map(|&column| plain(all[column]).bits()));
        xxh3_64(bytemuck::cast_slice(cells))
    };
    let hashes: Vec<u64> = (0..table.rows()).into_par_iter().map_init(Vec::new, hash).collect();
    let mut sorted = hashes.clone();
    sorted.par_sort_unstable();
    // Copies are rare, so only their hashes are looked up, in a map that stays in the cache.
    let repeats = sorted.windows(2).filter(|pair| pair[0] == pair[1]);
    if hashes.len() - repeats.clone().count() >= FEWEST {
        let mut firsts: HashMap<u64, Option<u32>> = repeats.map(|pair| (pair[0], None)).collect();
        for (hash, row) in hashes.iter().zip(0..) {
            if let Some(first) = firsts.get_mut(hash) {
                sets.join(*first.get_or_insert(row), row);
            }
        }
    }
}

/// The first `main` pictures can be split. `listed` are their groups in a manifest.
pub fn of_pictures(
    (values, origin): (&Values, &Origin),
    listed: Option<&[u32]>,
    targets: &Targets,
    main: usize,
    spec: &DataSpec,
) -> Result<Found> {
    let (count, mut by) = (values.dim().0, SplitBy::Chance);
    let mut sets = UnionFind::new(count);
    match (origin, values) {
        _ if spec.split.group == Auto::Off => {}
        (Origin::Files { paths, keys, signatures }, _) => {
            let classes: Vec<u32> = (0..count as u32).map(|sample| targets.stratum(sample) as u32).collect();
            sets.join_by(keys.iter());
            sets.join_by(paths.iter().map(|path| without_picture_extension(path)));
            near_duplicates::pairs(signatures, &classes)
                .into_iter()
                .for_each(|(one, other)| sets.join(one, other));
        }
        (_, Values::Bytes(pixels)) if main == count => {
            sets.join_by(pixels.outer_iter().map(|row| row.to_slice().map(xxh3_64)));
        }
        _ => {
            return Ok(Found {
                grouping: Grouping::default(),
                by,
                duplicates: 0,
                group_column: None,
                families: None,
            });
        }
    }
    let families = sets.roots();
    if let (Some(name), Origin::Files { paths, .. }) = (spec.split.group.column(), origin) {
        match listed {
            Some(groups) => sets.join_by(groups.iter()),
            None if name == "folder" => sets.join_by(paths[..main].iter().map(|path| path.parent())),
            None => refuse!(Remedy::GroupByFolder => "{} has no column \"{name}\"", spec.source),
        }
        by = SplitBy::Group(name.to_owned());
    }
    let grouping = Grouping { groups: Some(sets.roots().into()), ..Grouping::default() };
    Ok(Found {
        grouping,
        by,
        duplicates: count_copies(&families[..main]),
        group_column: None,
        families: Some(families),
    })
}

fn without_picture_extension(path: &Path) -> PathBuf {
    if has_picture_extension(path) { path.with_extension("") } else { path.to_owned() }
}
