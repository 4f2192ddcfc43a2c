//! Rows that are copies of each other, as oversampling and careless joins leave.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::sheet::Table;

/// The columns that tell samples apart, if they vary so much that equal rows are no coincidence.
/// A key, which differs even between copies, is not among them.
pub fn telling_columns(table: &Table, passed_over: &[usize]) -> Option<Vec<usize>> {
    const MOST_COLUMNS: usize = 100;
    let rows: Vec<usize> = (0..table.rows()).step_by(table.rows().div_ceil(1000).max(1)).collect();
    let (mut columns, mut combinations) = (Vec::new(), 1.0);
    for column in (0..table.width()).filter(|column| !passed_over.contains(column)) {
        // Of a very wide table, a few columns settle it, and the rest are taken as they are.
        if columns.len() < MOST_COLUMNS {
            let values = rows.iter().map(|&row| table.row(row)[column]).collect::<HashSet<_>>().len();
            let is_measured =
                rows.iter().any(|&row| table.number(row, column).is_some_and(|each| each.fract() != 0.0));
            if values == rows.len() && !is_measured {
                continue;
            }
            combinations *= values as f64;
        }
        columns.push(column);
    }
    (combinations >= 100.0 * table.rows() as f64).then_some(columns)
}

/// For each row, the first that equals it in `columns`. `None` if no two are equal, or if so many
/// are that the table must be a list of the few cases there are.
pub fn groups(table: &Table, columns: &[usize]) -> Option<Vec<u32>> {
    let hash = |cells: &mut Vec<u64>, row: usize| {
        let all = table.row(row);
        cells.clear();
        cells.extend(columns.iter().map(|&column| all[column].bits()));
        xxh3_64(bytemuck::cast_slice(cells))
    };
    let hashes: Vec<u64> = (0..table.rows()).into_par_iter().map_init(Vec::new, hash).collect();
    let mut sorted = hashes.clone();
    sorted.par_sort_unstable();
    sorted.dedup();
    (30..hashes.len()).contains(&sorted.len()).then(|| {
        let mut first_seen = HashMap::default();
        hashes.iter().zip(0..).map(|(hash, row)| *first_seen.entry(hash).or_insert(row)).collect()
    })
}
