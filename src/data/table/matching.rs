//! Finding a model's columns in another table, and refusing one that would be misread.

use super::cell::{Meaning, with_unit};
use super::encoding::{Column, Encoding, Kind};
use super::sheet::Table;
use super::units::is_same;
use crate::Result;
use crate::error::refuse;
use crate::text::{counted, some_of};

impl Encoding {
    /// Where each of the encoded columns lies in `table`.
    pub fn sources_in(&self, table: &Table) -> Result<Vec<usize>> {
        let by_position = !(table.heading.has_header && self.heading.has_header);
        let lacks_label = by_position && table.width() + 1 == self.heading.names.len();
        let find = |column: &Column| {
            let shifted = column.source - usize::from(column.source > self.label);
            if lacks_label { Some(shifted) } else { table.matching(&self.heading, column.source) }
        };
        let found: Vec<Option<usize>> = self.columns.iter().map(find).collect();
        let missing = self.columns.iter().zip(&found).filter(|(_, found)| found.is_none());
        match (found.iter().copied().collect(), by_position) {
            (Some(sources), _) => Ok(sources),
            (None, true) => refuse!(
                "{}: it has {} and the training table had {}; with no header to go by, they must agree",
                table.name,
                counted(table.width(), "column"),
                self.heading.names.len(),
            ),
            (None, false) => refuse!(
                "{}: it has no column {}, which the model needs; add it, with empty cells where it is unknown",
                table.name,
                some_of(missing.map(|(column, _)| format!("\"{}\"", self.name(column))), 8),
            ),
        }
    }

    /// Refuses another table that would be misread.
    pub fn check_fits(&self, table: &Table, classes: &[String]) -> Result<()> {
        self.check_positions(table, classes)?;
        if !table.words.keys().any(|word| with_unit(word).is_some()) {
            return Ok(());
        }
        let rows: Vec<u32> = (0..table.rows() as u32).collect();
        for (column, source) in self.columns.iter().zip(self.sources_in(table)?) {
            let Kind::Number { unit, .. } = &column.kind else { continue };
            let words = table.cells_of(source).filter(|&cell| table.meaning(cell) == Meaning::Text);
            let found = (2 * words.count() > rows.len()).then(|| table.usual_unit(source, &rows)).flatten();
            if let Some(found) = found.filter(|found| !unit.as_ref().is_some_and(|own| is_same(own, found))) {
                refuse!(
                    "{}: \"{}\" is in {found}, but the model was trained on {}; write it the same way",
                    table.name,
                    self.name(column),
                    unit.as_ref().map_or("bare numbers".into(), |unit| format!("numbers in {unit}")),
                );
            }
        }
        Ok(())
    }

    /// Refuses a table that can only be matched by position, and has something else where the label was.
    fn check_positions(&self, table: &Table, classes: &[String]) -> Result<()> {
        if (table.heading.has_header && self.heading.has_header) || table.width() != self.heading.names.len()
        {
            return Ok(());
        }
        let labels = table.labels_among(self.label, classes);
        let (_, unknown) = labels.matched_to(classes);
        if 2 * unknown.len() > labels.names.len() {
            refuse!(
                "{}: with no header to go by, its columns must be the training table's, but column {} holds {} \
                 instead of the label; remove any added column, such as an id",
                table.name,
                self.label + 1,
                some_of(unknown, 3),
            );
        }
        Ok(())
    }
}
