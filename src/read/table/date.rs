//! Dates and times of day, in their usual spellings. A time zone is ignored: the clock's time is kept.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use rayon::prelude::*;

use super::{DateOrder, Table};
use crate::error::{Remedy, Result, refuse};

/// Spellings that leave no doubt which number is the day.
const CLEAR: [&str; 13] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d %B %y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%Y年%m月%d日",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

fn time_of_day(text: &str) -> Option<NaiveTime> {
    let is_zone = |rest: &str| {
        let offset = rest.trim().trim_start_matches("UTC").trim_start_matches("GMT");
        ["", "Z"].contains(&offset) || (offset.starts_with(['+', '-']) && offset.len() <= 6)
    };
    let parse =
        |format: &&str| NaiveTime::parse_and_remainder(text, format).ok().filter(|(_, rest)| is_zone(rest));
    TIMES.iter().find_map(parse).map(|(time, _)| time)
}

fn parse(text: &str, formats: &[&str]) -> Option<NaiveDateTime> {
    formats.iter().find_map(|format| {
        // `%Y` also takes a year of two digits, which is for `%y`.
        let (date, rest) =
            NaiveDate::parse_and_remainder(text, format).ok().filter(|(date, _)| date.year() >= 1000)?;
        let rest = rest.trim_start_matches(['T', ',', ' ']);
        Some(date.and_time(if rest.is_empty() { NaiveTime::MIN } else { time_of_day(rest)? }))
    })
}

/// `text` in seconds since 1970, read with the day first and with the month first. A time of day
/// alone falls on 1 January 1970, and a month alone on its first day.
pub fn readings(text: &str) -> [Option<i64>; 2] {
    if !(4..=48).contains(&text.len()) {
        return [None; 2];
    }
    let clear = parse(text, &CLEAR)
        .or_else(|| Some(NaiveDate::default().and_time(time_of_day(text)?)))
        .or_else(|| (text.len() == 7).then(|| parse(&format!("{text}-01"), &CLEAR[..1]))?)
        .or_else(|| (text.len() == 8).then(|| parse(text, &["%d.%m.%y"]))?);
    [DAY_FIRST, MONTH_FIRST]
        .map(|formats| Some(clear.or_else(|| parse(text, &formats))?.and_utc().timestamp()))
}

/// The seconds of each row's cell in `column`, and the order that they were read in, if any needed one.
/// With no `order`, the column's own cells must show it.
pub fn read_column(
    table: &Table,
    column: usize,
    order: Option<DateOrder>,
) -> Result<(Vec<Option<i64>>, Option<DateOrder>)> {
    let cells: indexmap::IndexSet<_, foldhash::fast::RandomState> = table.cells_of(column).collect();
    let parsed: Vec<_> =
        (0..cells.len()).into_par_iter().map(|place| readings(&table.spell(cells[place]))).collect();
    let rows = || {
        table.cells_of(column).map(|cell| cells.get_index_of(&cell).map_or([None; 2], |place| parsed[place]))
    };
    let find = |test: &dyn Fn(&[Option<i64>; 2]) -> bool| {
        parsed
            .iter()
            .position(test)
            .and_then(|place| table.cells_of(column).position(|cell| cell == cells[place]))
    };
    let (day, month) =
        (find(&|both| matches!(both, [Some(_), None])), find(&|both| matches!(both, [None, Some(_)])));
    let settled = order.or(day.map(|_| DateOrder::Day)).or(month.map(|_| DateOrder::Month));
    if let Some(doubtful) = find(&|both| matches!(both, [Some(one), Some(other)] if one != other)) {
        let quote =
            |row: usize| format!("{}, line {}: \"{}\"", table.name, table.line(row), table.text(row, column));
        match (settled, if settled == Some(DateOrder::Day) { month } else { day }) {
            (None, _) => {
                refuse!(Remedy::ChooseDateOrder => "{} could have the day or the month first", quote(doubtful))
            }
            (Some(order), Some(contrary)) => refuse!(
                Remedy::ChooseDateOrder =>
                "{} cannot have the {order} first, but the other dates in \"{}\" were read that way",
                quote(contrary),
                table.header.names[column]
            ),
            _ => {}
        }
    }
    let first = settled.map_or(0, |order| order as usize);
    Ok((rows().map(|both| both[first].or(both[1 - first])).collect(), settled))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_one_moment() {
        let midnight = 1_553_299_200;
        for text in [
            "2019-03-23",
            "2019/3/23",
            "23.03.2019",
            "23.03.19",
            "23 Mar 2019",
            "23-Mar-19",
            "March 23, 2019",
        ] {
            assert_eq!(readings(text), [Some(midnight); 2], "{text}");
        }
        let evening = Some(midnight + 20 * 3600 + 21 * 60);
        assert_eq!(readings("2019-03-23T20:21:00.000+01:00"), [evening; 2]);
        assert_eq!(readings("3/23/19 8:21 PM"), [None, evening]);
        assert_eq!(readings("23/03/2019 20:21"), [evening, None]);
        assert_eq!(readings("20:21"), [Some(20 * 3600 + 21 * 60); 2]);
        for text in ["1.2.10", "555-12-3456", "10-20", "2019-13-40", "May"] {
            assert_eq!(readings(text), [None; 2], "{text}");
        }
    }
}
