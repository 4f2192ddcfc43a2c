//! What the training rows of each column look like.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::read::table::{Cell, CellValue, Table};
use crate::schema::RunningStats;

#[derive(Clone, Copy)]
pub struct Profile {
    pub numbers: RunningStats,
    pub is_whole: bool,
    /// Cells such as `<5`, which are among the numbers too.
    pub limits: usize,
    pub words: usize,
    pub gaps: usize,
}

impl Profile {
    pub fn filled(&self) -> usize {
        self.numbers.count + self.words
    }
}

/// One column's training rows.
#[derive(Clone, Copy)]
pub struct ColumnView<'a> {
    pub table: &'a Table,
    pub column: usize,
    pub rows: &'a [u32],
}

impl ColumnView<'_> {
    pub fn name(&self) -> &str {
        &self.table.header.names[self.column]
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone {
        self.rows.iter().map(|&row| self.table.row(row as usize)[self.column])
    }

    /// The cells that hold a number or a word.
    pub fn filled(&self) -> impl Iterator<Item = Cell> + Clone {
        self.cells().filter(|&cell| !matches!(self.table.value(cell), CellValue::Missing | CellValue::Gap))
    }

    /// A few hundred of the filled cells, from all over the column.
    pub fn sample(&self) -> Vec<Cell> {
        self.filled().step_by(self.filled().count().div_ceil(300).max(1)).collect()
    }

    pub fn counts(&self) -> HashMap<Cell, usize> {
        let mut counts = HashMap::default();
        self.cells().for_each(|cell| *counts.entry(cell).or_default() += 1);
        counts
    }
}

pub fn of_column(table: &Table, column: usize, rows: &[u32]) -> Profile {
    of_range(table, column..column + 1, rows)[0]
}

pub fn of_columns(table: &Table, rows: &[u32]) -> Vec<Profile> {
    of_range(table, 0..table.width(), rows)
}

fn of_range(table: &Table, columns: std::ops::Range<usize>, rows: &[u32]) -> Vec<Profile> {
    let blank = |column| {
        let first = rows.iter().take(1000).find_map(|&row| table.number(row as usize, column));
        Profile {
            numbers: RunningStats::about(first.unwrap_or(0.0)),
            is_whole: true,
            limits: 0,
            words: 0,
            gaps: 0,
        }
    };
    let blank: Vec<Profile> = columns.clone().map(blank).collect();
    // Parts of a fixed size, added in order, give the same sums on any number of threads.
    let part = |rows: &[u32]| {
        let mut profiles = blank.clone();
        for &row in rows {
            for (profile, &cell) in profiles.iter_mut().zip(&table.row(row as usize)[columns.clone()]) {
                match table.value(cell) {
                    value @ (CellValue::Number(number) | CellValue::Limit(number)) => {
                        profile.numbers.add(number);
                        profile.is_whole = profile.is_whole && number.fract() == 0.0;
                        profile.limits += usize::from(matches!(value, CellValue::Limit(_)));
                    }
                    CellValue::Text | CellValue::Quantity(_) => profile.words += 1,
                    CellValue::Gap => profile.gaps += 1,
                    CellValue::Missing => {}
                }
            }
        }
        profiles
    };
    let parts: Vec<_> = rows.par_chunks(((1 << 18) / table.width()).max(256)).map(part).collect();
    let mut whole = blank;
    for part in parts {
        for (whole, part) in whole.iter_mut().zip(part) {
            whole.numbers.merge(&part.numbers);
            whole.is_whole &= part.is_whole;
            whole.limits += part.limits;
            whole.words += part.words;
            whole.gaps += part.gaps;
        }
    }
    whole
}
