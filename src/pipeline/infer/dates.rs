//! Columns of dates and times.

use strum::VariantArray;

use super::profile::ColumnView;
use crate::error::Result;
use crate::read::table::date;
use crate::schema::{Cycle, DateEncoder, Period};

/// Whether nine in ten of the column's cells are dates or times.
pub fn are_dates(view: ColumnView) -> bool {
    let is_date = |cell| date::readings(&view.table.spell(cell)).iter().any(Option::is_some);
    view.filled().take(10).any(is_date) && {
        let sample = view.sample();
        10 * sample.iter().filter(|&&cell| is_date(cell)).count() >= 9 * sample.len()
    }
}

/// `None` if the training rows all have one moment.
pub fn encoder(view: ColumnView) -> Result<Option<DateEncoder>> {
    let (moments, order) = date::read_column(view.table, view.column, view.table.date_order)?;
    let moments: Vec<i64> = view.rows.iter().filter_map(|&row| moments[row as usize]).collect();
    let span = [moments.iter().min(), moments.iter().max()].map(|end| end.copied().unwrap_or(0));
    let cycle = |&period: &Period| {
        let mut counts = vec![0_usize; period.length()];
        moments.iter().for_each(|&moment| counts[period.of(moment)] += 1);
        let shares = counts.iter().map(|&count| count as f32 / moments.len() as f32).collect();
        (!counts.contains(&moments.len())).then_some(Cycle { period, shares })
    };
    Ok((span[0] < span[1]).then(|| DateEncoder {
        order,
        span,
        cycles: Period::VARIANTS.iter().filter_map(cycle).collect(),
    }))
}
