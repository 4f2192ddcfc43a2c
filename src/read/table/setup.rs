//! Setting the parser up from a table's first records.

use super::blocks::Separator;
use super::decimal::Evidence;
use super::layout::{self, Layout};
use super::parser::{Parser, Spelling};
use super::sample::{Record, Sample};
use super::template::Places;
use super::{ColumnKind, Decimal, Dialect, Header, Table, Template};
use crate::error::{Remedy, Result, Setting, refuse};
use crate::note::Note;
use crate::text::counted;

#[derive(Clone, Default)]
pub struct ReadOptions {
    pub dialect: Dialect,
    /// With one, nothing is guessed.
    pub template: Option<Template>,
    /// Columns that may be labels, in which `1.10` is not `1.1`.
    pub labels: Vec<String>,
    /// Columns whose cells are wanted exactly as written.
    pub verbatim: Vec<String>,
    /// Whether a row of empty cells counts, as it must where each row gives one answer.
    pub keeps_empty_rows: bool,
}

impl ReadOptions {
    /// `text` is the start of the table, whose first line has the number `first_line`.
    pub(super) fn parser(&self, name: &str, text: &[u8], first_line: u64) -> Result<(Parser, Option<Note>)> {
        let (separator, records) = self.first_records(name, text, first_line)?;
        let (layout, places) = self.locate(name, &records)?;
        let Layout { header, header_at, data_at } = layout;
        let mut blank = Table::empty(name, header);
        (blank.date_order, blank.places) = (self.dialect.date_order, places);
        blank.subheaders = header_at
            .map_or(Vec::new(), |at| records[at + 1..data_at].iter().map(Record::contents).collect());
        let decimal = self.settle_decimal(&mut blank, &records[data_at..], separator.byte)?;
        let mut above = (0..data_at).filter(|&at| Some(at) != header_at).map(|at| records[at].line);
        let note = above.next().map(|first| Note::LinesAboveData { count: 1 + above.count(), first });
        let parser = Parser {
            spellings: self.spellings(&blank)?,
            blank,
            separator,
            decimal,
            header_cells: header_at.map_or(Vec::new(), |at| records[at].cells.clone()),
            // Empty rows at the top of the data are not among the records.
            first_data_line: data_at.checked_sub(1).map_or(records[0].line, |above| records[above].line + 1),
            keeps_empty_rows: self.keeps_empty_rows,
        };
        Ok((parser, note))
    }

    fn first_records(&self, name: &str, text: &[u8], first_line: u64) -> Result<(Separator, Vec<Record>)> {
        let declared = match text {
            [b's', b'e', b'p', b'=', separator, ..] | [b'"', b's', b'e', b'p', b'=', separator, ..] => {
                Some(*separator)
            }
            _ => None,
        };
        let from_line =
            first_line.saturating_add(self.dialect.skip_rows.unwrap_or(declared.is_some().into()));
        let sample = Sample { text, first_line, from_line };
        let separator = match (self.dialect.separator.or(declared.filter(u8::is_ascii)), &self.template) {
            (Some(byte), _) => Separator::of(byte),
            (None, Some(template)) => template.separator(sample),
            (None, None) => sample.guess_separator(),
        };
        let records = sample.records(separator, 1000);
        if records.is_empty() {
            refuse!("{name}: there are no rows in it; is a quote left open, or did the export fail?");
        }
        Ok((separator, records))
    }

    /// The layout, and with a template the places of its columns.
    fn locate(&self, name: &str, records: &[Record]) -> Result<(Layout, Option<Places>)> {
        let Dialect { names, header, .. } = &self.dialect;
        if let Some(template) = self.template.as_ref().filter(|_| names.is_empty()) {
            return template.locate(name, records, *header).map(|(layout, places)| (layout, Some(places)));
        }
        let mut layout = layout::guess(name, records, header.or((!names.is_empty()).then_some(false)))?;
        if !names.is_empty() {
            let width = layout.header.names.len();
            let ends_with_separator = records.iter().all(|row| row.cell(width - 1).is_empty());
            if names.len() != width && names.len() + usize::from(ends_with_separator) != width {
                let (columns, names) = (counted(width, "column"), counted(names.len(), "name"));
                refuse!(Remedy::LeaveOut(Setting::Names) => "{name}: it has {columns}, not one for each of {names}");
            }
            layout.header = Header::new(names, width);
        }
        let places =
            self.template.as_ref().map(|template| template.find_columns(name, &layout.header)).transpose()?;
        Ok((layout, places))
    }

    /// The mark to read with. It also leaves the table's number format, and any doubts, in `blank`.
    fn settle_decimal(&self, blank: &mut Table, rows: &[Record], separator: u8) -> Result<Option<Decimal>> {
        let numeric: Option<foldhash::HashSet<usize>> = self.template.as_ref().map(|template| {
            let columns =
                (0..template.kinds.len()).filter(|&column| template.kinds[column] == ColumnKind::Numbers);
            columns.filter_map(|column| blank.place_of(column)).collect()
        });
        let evidence = Evidence::of(&blank.name, rows, |column| {
            numeric.as_ref().is_none_or(|numeric| numeric.contains(&column))
        });
        let decimal =
            match (self.dialect.decimal, self.template.as_ref().and_then(|template| template.numbers)) {
                (Some(given), _) => Some(given),
                (None, Some(trained)) => evidence.mark_as_trained(trained, separator)?,
                (None, None) => evidence.mark().or_else(|| {
                    blank.doubts = evidence.doubts(separator);
                    None
                }),
            };
        blank.numbers = evidence.format(decimal.unwrap_or(Decimal::Point), separator);
        Ok(decimal)
    }

    fn spellings(&self, blank: &Table) -> Result<Vec<Spelling>> {
        let mut spellings = vec![Spelling::None; blank.width()];
        let usual = ["label", "target"].into_iter().filter(|_| self.template.is_none());
        let named =
            self.labels.iter().map(String::as_str).chain(usual).filter_map(|name| blank.column(name).ok());
        let label =
            self.template.as_ref().map_or(Some(blank.width() - 1), |template| blank.place_of(template.label));
        for column in named.chain(label) {
            spellings[column] = Spelling::TrailingZeros;
        }
        for column in blank.columns(&self.verbatim)? {
            spellings[column] = Spelling::Whole;
        }
        Ok(spellings)
    }
}
