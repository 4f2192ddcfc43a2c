//! Columns of numbers, which may be written with their unit, as in `8.4 kg`.

use foldhash::{HashMap, HashSet};

use super::profile::{ColumnView, Profile};
use crate::read::table::{Cell, CellValue, is_same_unit, with_unit};
use crate::schema::{NumberEncoder, RunningStats, Scale};

fn unit_of(view: ColumnView, cell: Cell) -> Option<String> {
    let is_quantity = matches!(view.table.value(cell), CellValue::Quantity(_));
    is_quantity.then(|| with_unit(&view.table.spell(cell)).map(|(_, unit)| unit.to_owned()))?
}

/// The unit of a column that has one, in its commonest spelling, and the statistics of its numbers.
pub fn with_one_unit(view: ColumnView, profile: &Profile) -> Option<(String, RunningStats)> {
    const FEW_VALUES: usize = 20;
    let mut spellings = HashMap::<String, usize>::default();
    for unit in view.sample().into_iter().filter_map(|cell| unit_of(view, cell)) {
        *spellings.entry(unit).or_default() += 1;
    }
    let (unit, _) = spellings.into_iter().max_by(|one, other| (one.1, &one.0).cmp(&(other.1, &other.0)))?;
    let encoder = NumberEncoder { unit: Some(unit), reads_limits: true, ..NumberEncoder::default() };
    let mut amounts = view.filled().filter_map(|cell| encoder.value(view.table, cell)).peekable();
    let mut all = RunningStats::about(*amounts.peek()?);
    amounts.for_each(|amount| all.add(amount));

    let (filled, bare) = (profile.filled(), &profile.numbers);
    let marked = all.count - bare.count;
    // Among bare numbers, those with a unit may be in another one.
    let gap = (all.mean() - bare.mean()).abs() * all.count as f64 / marked as f64;
    let agrees = marked > bare.count || (20 * marked > filled && gap <= bare.deviation());
    // As categories, a few values lose nothing, and some may then be in another unit.
    let is_whole = all.count == filled
        || (20 * all.count >= 19 * filled && view.filled().collect::<HashSet<_>>().len() > FEW_VALUES);
    encoder.unit.filter(|_| agrees && is_whole).map(|unit| (unit, all))
}

pub fn encoder(
    view: ColumnView,
    (unit, values): (Option<String>, &RunningStats),
    is_whole: bool,
    scale: Scale,
) -> NumberEncoder {
    let (centre, factor) = values.affine(scale);
    let mut stray_units: Vec<String> = Vec::new();
    // The held-out rows are looked at too, or one stray among them would have the table refused.
    if unit.is_none() && view.table.has_quantities() {
        for stray in view.table.cells_of(view.column).filter_map(|cell| unit_of(view, cell)) {
            if !stray_units.iter().any(|known| is_same_unit(known, &stray)) {
                stray_units.push(stray);
            }
        }
    }
    NumberEncoder {
        centre,
        factor,
        fill: values.mean(),
        indicator: values.count < view.rows.len(),
        is_binary: is_whole && values.low >= 0.0 && values.high <= 1.0,
        unit,
        stray_units,
        reads_limits: true,
    }
}
