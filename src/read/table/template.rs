//! Finding a training table's columns in another table. Its header is the record that names them.

use foldhash::HashSet;

use super::blocks::Separator;
use super::layout::{Layout, orange_rows};
use super::sample::{Record, Sample, usual_width};
use super::{CellValue, Header, NumberFormat};
use crate::error::{Result, refuse};
use crate::text::{counted, fold, some_of, truth};

/// What a model expects of a table.
#[derive(Clone, Debug)]
pub struct Template {
    pub header: Header,
    /// One for each of the header's names.
    pub kinds: Vec<ColumnKind>,
    pub label: usize,
    /// `None` if it was not recorded.
    pub numbers: Option<NumberFormat>,
    /// The cells of each row of units or types under the header, sorted.
    pub subheaders: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnKind {
    Unused,
    Numbers,
    /// These values, folded. Dates and free text have none.
    Words(HashSet<String>),
}

/// The place in a table of each of the template's columns.
pub type Places = Vec<Option<usize>>;

impl Template {
    fn inputs(&self) -> impl Iterator<Item = usize> {
        (0..self.kinds.len())
            .filter(|&column| column != self.label && self.kinds[column] != ColumnKind::Unused)
    }

    pub(super) fn knows(&self, column: usize, text: &str) -> bool {
        matches!(&self.kinds[column], ColumnKind::Words(known) if known.contains(&fold(text)))
    }

    /// The record that names the most inputs, and how many it names. Among equals it is the first.
    fn header_among(&self, records: &[Record]) -> Option<(usize, usize)> {
        const MOST_TITLES: usize = 100;
        let (needed, mut best) = (self.inputs().count(), None);
        for (at, record) in records.iter().enumerate().take(MOST_TITLES).filter(|_| self.header.has_header) {
            let places = Header::new(&record.cells, record.cells.len()).places_of(&self.header);
            let named = self
                .inputs()
                .filter(|&column| places[column].is_some_and(|place| !record.cell(place).is_empty()));
            // A name that is also a value of its column, as `smoker` is, may be just that.
            let (count, telling) = named.fold((0, 0), |(count, telling), column| {
                let name = &self.header.names[column];
                (count + 1, telling + usize::from(!self.knows(column, name) && name.parse::<f64>().is_err()))
            });
            if (telling > 0 || count == needed) && best.is_none_or(|(_, most)| count > most) {
                best = Some((at, count));
            }
            if count == needed {
                break;
            }
        }
        best
    }

    /// The separator under which a record names the columns, or else the rows have their number.
    pub(super) fn separator(&self, sample: Sample) -> Separator {
        let (guessed, needed) = (sample.guess_separator(), self.inputs().count());
        let fit = |separator: Separator| {
            let records = sample.records(separator, 100);
            let header = self.header_among(&records);
            let width = header.map_or(usual_width(&records).0, |(at, _)| records[at].cells.len());
            (header.map(|(_, named)| named), width)
        };
        if matches!(fit(guessed), (Some(named), 2..) if named == needed) {
            return guessed;
        }
        // The last of equals wins.
        let candidates =
            b" |,;\t".map(Separator::of).into_iter().chain([guessed]).map(|each| (fit(each), each));
        match candidates.max_by_key(|&((named, width), _)| (named, width >= needed)) {
            // One column has no separator, whatever its cells hold.
            Some(((Some(_), 1), _)) => Separator::of(0x1f),
            best => best.map_or(guessed, |(_, separator)| separator),
        }
    }

    /// Whether a record holds names or units, where a row would hold numbers and known values.
    fn is_words(&self, record: &Record, places: &Places) -> bool {
        let (mut words, mut brackets) = (0, 0);
        for (column, place) in
            places.iter().enumerate().filter_map(|(column, place)| Some((column, (*place)?)))
        {
            let text = record.cell(place);
            match (&self.kinds[column], record.value(place)) {
                (ColumnKind::Numbers, value) if value.is_numeric() => return false,
                (ColumnKind::Numbers, CellValue::Text) if truth(text).is_none() || text.len() == 1 => {
                    words += 1;
                }
                (ColumnKind::Words(_), _) if !text.is_empty() && self.knows(column, text) => return false,
                (ColumnKind::Words(_), _) if text.starts_with(['(', '[']) => brackets += 1,
                _ => {}
            }
        }
        // A dash stands for "no unit".
        let is_dashes = record.filled() >= 2
            && record.filled() < record.cells.len()
            && record.cells.iter().all(|cell| ["", "-"].contains(&&**cell));
        is_dashes || words + brackets >= 2 || (words == 1 && record.filled() < record.cells.len())
    }

    /// `has_header` overrules what the records show.
    pub(super) fn locate(
        &self,
        file: &str,
        records: &[Record],
        has_header: Option<bool>,
    ) -> Result<(Layout, Places)> {
        let Some((header_at, _)) = self.header_among(records).filter(|_| has_header != Some(false)) else {
            return self.locate_by_position(file, records, has_header);
        };
        let mut layout = Layout::new(records, Some(header_at), header_at + 1);
        let places = self.find_columns(file, &layout.header)?;
        let is_subheader =
            |record: &&Record| self.subheaders.contains(&record.contents()) || self.is_words(record, &places);
        layout.data_at += records[header_at + 1..]
            .iter()
            .take(self.subheaders.len().max(1))
            .take_while(is_subheader)
            .count();
        layout.data_at = orange_rows(records).unwrap_or(layout.data_at);
        Ok((layout, places))
    }

    /// Finds the template's columns in a table that was made, not read.
    pub fn find_in(&self, table: &mut super::Table) -> Result<()> {
        table.places = Some(self.find_columns(&table.name, &table.header)?);
        Ok(())
    }

    /// The places of the template's columns under `header`, which must have every input.
    pub(super) fn find_columns(&self, file: &str, header: &Header) -> Result<Places> {
        let places = header.places_of(&self.header);
        let missing: Vec<_> = self.inputs().filter(|&column| places[column].is_none()).collect();
        if !missing.is_empty() {
            refuse!(
                "{file}: it has no column {}, which the model needs; add it, with empty cells where it is unknown",
                some_of(missing.iter().map(|&column| format!("\"{}\"", self.header.names[column])), 8),
            );
        }
        Ok(places)
    }

    /// With no names to go by, the columns must be those of training, with or without the label.
    fn locate_by_position(
        &self,
        file: &str,
        records: &[Record],
        has_header: Option<bool>,
    ) -> Result<(Layout, Places)> {
        let (full, usual) = (self.header.names.len(), usual_width(records).0);
        let start = records.iter().position(|record| record.cells.len() == usual).unwrap_or(0);
        let filled = records[start..]
            .iter()
            .filter_map(|row| row.cells.iter().rposition(|cell| !cell.is_empty()))
            .max();
        // A separator at the end of each row makes a column that is not there.
        let width = if usual > full { filled.map_or(full, |last| full.max(last + 1)) } else { usual };
        let place = |column: usize| match column.cmp(&self.label) {
            _ if width == full => Some(column),
            std::cmp::Ordering::Equal => None,
            order => Some(column - usize::from(order.is_gt())),
        };
        let places: Places = (0..full).map(place).collect();
        let first = &records[start];
        let is_stranger = |column: usize| {
            let is_listed = matches!(&self.kinds[column], ColumnKind::Words(known) if !known.is_empty());
            is_listed
                && places[column].is_some_and(|place| {
                    first.value(place) == CellValue::Text && !self.knows(column, first.cell(place))
                })
        };
        let is_all_strangers = self.inputs().count() > 1 && self.inputs().all(is_stranger);
        // Renamed columns must not pass for a row, so one word in place of the only number is enough.
        let is_word = |column: usize| {
            places[column].is_some_and(|place| {
                first.value(place) == CellValue::Text && !self.knows(column, first.cell(place))
            })
        };
        let is_renamed = self.header.has_header
            && self.inputs().all(is_word)
            && self.inputs().any(|column| self.kinds[column] == ColumnKind::Numbers);
        let is_named =
            has_header.unwrap_or_else(|| self.is_words(first, &places) || is_all_strangers || is_renamed);
        let layout = Layout::new(records, is_named.then_some(start), start + usize::from(is_named));
        if is_named && self.header.has_header {
            return self.find_columns(file, &layout.header).map(|places| (layout, places));
        }
        if width != full && width + 1 != full {
            refuse!(
                "{file}: it has {} and the training table had {full}; without a header, the number of columns must match",
                counted(width, "column"),
            );
        }
        self.check_positions(file, &records[layout.data_at..], &places)?;
        Ok((layout, places))
    }

    /// Refuses rows whose columns have shifted: the label is where it should not be, or is not where it should.
    fn check_positions(&self, file: &str, rows: &[Record], places: &Places) -> Result<()> {
        const REMEDY: &str = "with no header to go by, its columns must be the training table's";
        for (row, column) in rows.iter().flat_map(|row| self.inputs().map(move |column| (row, column))) {
            let Some(place) = places[column].filter(|&place| row.value(place) == CellValue::Text) else {
                continue;
            };
            if places[self.label].is_none()
                && self.knows(self.label, row.cell(place))
                && !self.knows(column, row.cell(place))
            {
                refuse!(
                    "{file}, line {}: column {} holds the class \"{}\", so a column is missing; {REMEDY}",
                    row.line,
                    place + 1,
                    row.cell(place)
                );
            }
        }
        if let (Some(place), ColumnKind::Words(classes)) = (places[self.label], &self.kinds[self.label]) {
            let labels =
                rows.iter().filter(|row| row.value(place) != CellValue::Missing).map(|row| row.cell(place));
            let labels: indexmap::IndexSet<&str> = labels.collect();
            let unknown: Vec<_> = labels.iter().filter(|label| !classes.contains(&fold(label))).collect();
            if 2 * unknown.len() > labels.len() {
                refuse!(
                    "{file}: column {} holds {} instead of the label; {REMEDY}, so remove any added column, such as an id",
                    place + 1,
                    some_of(unknown, 3)
                );
            }
        }
        Ok(())
    }
}
