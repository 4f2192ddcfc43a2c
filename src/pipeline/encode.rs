//! Applying a schema to tables. What a row becomes depends on that row alone.

use foldhash::HashMap;
use ndarray::Array2;
use rayon::prelude::*;

use crate::dataset::{Labels, MOST_CLASSES, Origin, Samples, SparseRows, Targets, Transform, Values};
use crate::error::{Error, Remedy, Result, refuse};
use crate::memory;
use crate::note::{Cells, Note};
use crate::read::table::{Cell, CellValue, Table, date, with_unit};
use crate::schema::{Column, DateEncoder, Encoder, NumberEncoder, Reading, TableSchema, Target, Vocabulary};
use crate::text::{counted, fold, grouped};

/// The cells that had to be filled in, counted for the user.
#[derive(Debug, Default)]
pub struct ImputationStats {
    missing: usize,
    strays: Option<Cells>,
    unseen: Option<Cells>,
    /// The refusal that is due for the first number in another unit.
    other_unit: Option<Error>,
}

fn count_cell(all: &mut Option<Cells>, table: &Table, row: usize, place: usize) {
    let first = || Cells {
        count: 0,
        text: table.text(row, place).chars().take(60).collect(),
        column: table.header.names[place].clone(),
        line: table.line(row),
    };
    all.get_or_insert_with(first).count += 1;
}

impl ImputationStats {
    pub fn merge(&mut self, later: Self) {
        self.missing += later.missing;
        for (own, later) in [(&mut self.strays, later.strays), (&mut self.unseen, later.unseen)] {
            match (own, later) {
                (Some(own), Some(later)) => own.count += later.count,
                (own, later) => *own = own.take().or(later),
            }
        }
        self.other_unit = self.other_unit.take().or(later.other_unit);
    }

    /// Refuses a number in another unit, which would otherwise count as missing.
    pub fn check_units(&self) -> Result<()> {
        self.other_unit.clone().map_or(Ok(()), Err)
    }

    pub fn notes(self) -> impl Iterator<Item = Note> {
        let missing = (self.missing > 0).then_some(Note::MissingCells(self.missing));
        [missing, self.strays.map(Note::StrayWords), self.unseen.map(Note::UnseenCategories)]
            .into_iter()
            .flatten()
    }

    /// `cell` is the table's at this row and place.
    #[inline]
    fn read(
        &mut self,
        encoder: &NumberEncoder,
        cell: Cell,
        table: &Table,
        (row, place): (usize, usize),
    ) -> Option<f64> {
        cell.unpack().ok().or_else(|| self.read_word(encoder, table, row, place))
    }

    #[inline(never)]
    fn read_word(&mut self, encoder: &NumberEncoder, table: &Table, row: usize, place: usize) -> Option<f64> {
        match encoder.read(table, table.row(row)[place]) {
            Reading::Value(value) => return Some(value),
            Reading::Missing => self.missing += 1,
            Reading::Stray => count_cell(&mut self.strays, table, row, place),
            Reading::OtherUnit => {
                _ = self.other_unit.get_or_insert_with(|| other_unit(encoder, table, row, place));
            }
        }
        None
    }
}

fn other_unit(encoder: &NumberEncoder, table: &Table, row: usize, place: usize) -> Error {
    let text = table.text(row, place);
    let problem = format!(
        "{}, line {}: \"{text}\" is in {}, but \"{}\" holds {}",
        table.name,
        table.line(row),
        with_unit(&text).map_or("", |(_, unit)| unit),
        table.header.names[place],
        encoder.unit.as_ref().map_or("bare numbers".into(), |unit| format!("numbers in {unit}")),
    );
    Error::Fixable(problem, Remedy::SameUnit)
}

/// What finds a column's categories or terms.
enum Lookup<'a> {
    None,
    Categories(Box<Vocabulary>),
    /// With the number of the column's first term among those of all the columns.
    Terms(HashMap<&'a str, u32>, u32),
}

pub struct TableEncoder<'a> {
    schema: &'a TableSchema,
    lookups: Vec<Lookup<'a>>,
    /// The values that are stored for each row.
    width: usize,
}

/// A column of the schema as it lies in one table.
struct Placed<'a> {
    column: &'a Column,
    lookup: &'a Lookup<'a>,
    place: usize,
    /// For a column of dates.
    moments: Vec<Option<i64>>,
}

impl<'a> TableEncoder<'a> {
    pub fn new(schema: &'a TableSchema) -> Self {
        let mut terms = 0;
        let lookup = |column: &'a Column| match &column.encoder {
            Encoder::Categories { names, .. } => Lookup::Categories(Box::new(Vocabulary::new(names))),
            Encoder::Text(text) => {
                terms += text.terms.len() as u32;
                Lookup::Terms(
                    text.terms.iter().map(String::as_str).zip(0..).collect(),
                    terms - text.terms.len() as u32,
                )
            }
            _ => Lookup::None,
        };
        Self { schema, lookups: schema.columns.iter().map(lookup).collect(), width: schema.fields().count() }
    }

    /// The rows of `tables` as samples, which keep the tables.
    pub fn encode(&self, tables: Vec<Table>) -> Result<(Samples, ImputationStats)> {
        const PART: usize = 1 << 16;
        let (rows, width) = (tables.iter().map(Table::rows).sum::<usize>(), self.width);
        let what = format!("{} of {}", counted(rows, "row"), counted(width, "input"));
        memory::require(&what, 4 * (rows * width) as u64, |_| Some(Remedy::IgnoreColumns))?;
        let mut values = crate::kernel::zeros(rows * width);
        let (mut rest, mut words, mut stats) =
            (&mut values[..], SparseRows::default(), ImputationStats::default());
        let part_rows = (PART / width).clamp(16, 4096);
        for table in &tables {
            let columns = self
                .schema
                .columns
                .iter()
                .zip(&self.lookups)
                .map(|(column, lookup)| Placed::new(column, lookup, table));
            let columns: Vec<Placed> = columns.collect::<Result<_>>()?;
            let own = rest.split_off_mut(..table.rows() * width).expect("sized for all the tables");
            let encode = |(part, values)| self.encode_rows(table, &columns, part * part_rows, values);
            for (part, found) in
                own.par_chunks_mut(part_rows * width).enumerate().map(encode).collect::<Vec<_>>()
            {
                words.ends.extend(part.ends.iter().map(|end| end + words.entries.len()));
                words.entries.extend(part.entries);
                stats.merge(found);
            }
        }
        let values = Values::Floats(Array2::from_shape_vec((rows, width), values).expect("sized so above"));
        let mut samples = Samples::new(values, Transform::of_table(self.schema), Origin::Rows(tables));
        samples.words = words;
        Ok((samples, stats))
    }

    fn encode_rows(
        &self,
        table: &Table,
        columns: &[Placed],
        first: usize,
        values: &mut [f32],
    ) -> (SparseRows, ImputationStats) {
        let (mut words, mut stats) = (SparseRows::default(), ImputationStats::default());
        let mut categories = HashMap::<(usize, Cell), Option<u32>>::default();
        let has_text = self.lookups.iter().any(|lookup| matches!(lookup, Lookup::Terms(..)));
        for (row, values) in (first..).zip(values.chunks_mut(self.width)) {
            let (cells, mut slots) = (table.row(row), values.iter_mut());
            let mut store = |value: f32| *slots.next().expect("there is a slot for each field") = value;
            for &Placed { column, lookup, place, ref moments } in columns {
                let cell = cells[place];
                match (&column.encoder, lookup) {
                    (Encoder::Number(encoder), _) => {
                        let value = stats.read(encoder, cell, table, (row, place));
                        store(encoder.scaled(value.unwrap_or(encoder.fill)));
                        if encoder.indicator {
                            store(u8::from(value.is_none()).into());
                        }
                    }
                    (Encoder::Date(encoder), _) => {
                        store_date(encoder, moments[row], &mut store);
                        if moments[row].is_none() && table.value(cell) == CellValue::Text {
                            count_cell(&mut stats.strays, table, row, place);
                        }
                    }
                    (Encoder::Text(encoder), Lookup::Terms(terms, offset)) => {
                        let start = words.entries.len();
                        let text = if table.value(cell) == CellValue::Missing {
                            "".into()
                        } else {
                            table.spell(cell)
                        };
                        store(encoder.encode(&text, |term| terms.get(term).copied(), &mut words.entries));
                        words.entries[start..].iter_mut().for_each(|(term, _)| *term += offset);
                    }
                    (_, Lookup::Categories(known)) => {
                        let value = table.value(cell);
                        let missing = || (value == CellValue::Missing).then(|| known.find("", None))?;
                        let find = || known.find(&table.spell(cell), value.number()).or_else(missing);
                        let category = *categories.entry((place, cell)).or_insert_with(find);
                        store(category.map_or(-1.0, |category| category as f32));
                        match category {
                            None if value == CellValue::Missing => stats.missing += 1,
                            None => count_cell(&mut stats.unseen, table, row, place),
                            Some(_) => {}
                        }
                    }
                    _ => unreachable!("each encoder has its lookup"),
                }
            }
            self.schema.derive(values);
            words.ends.extend(has_text.then_some(words.entries.len()));
        }
        (words, stats)
    }
}

impl<'a> Placed<'a> {
    fn new(column: &'a Column, lookup: &'a Lookup, table: &Table) -> Result<Self> {
        let place = table.place_of(column.source).expect("the reader refuses a table that lacks an input");
        let mut moments = Vec::new();
        match &column.encoder {
            Encoder::Number(_) => table.check_decimal(place)?,
            Encoder::Date(encoder) => {
                moments = date::read_column(table, place, table.date_order.or(encoder.order))?.0;
                let is_unread = |&row: &usize| {
                    moments[row].is_none()
                        && !matches!(table.value(table.row(row)[place]), CellValue::Missing | CellValue::Gap)
                };
                let mut unread = (0..table.rows()).filter(is_unread);
                if let Some(row) =
                    unread.next().filter(|_| 1 + unread.count() > moments.iter().flatten().count())
                {
                    let (line, text) = (table.line(row), table.text(row, place));
                    refuse!(
                        "{}, line {line}: \"{text}\" is not a date, but \"{}\" held dates in training; write it like 2024-12-31",
                        table.name,
                        table.header.names[place]
                    );
                }
            }
            _ => {}
        }
        Ok(Self { column, lookup, place, moments })
    }
}

fn store_date(encoder: &DateEncoder, moment: Option<i64>, store: &mut impl FnMut(f32)) {
    store(moment.map_or(0.0, |moment| encoder.trend(moment)));
    for cycle in &encoder.cycles {
        let step = moment.map(|moment| cycle.period.of(moment)).filter(|&step| cycle.shares[step] > 0.0);
        store(step.map_or(-1.0, |step| step as f32));
    }
}

/// The labels in a table's column at `place`, if it has that column.
pub fn targets(target: &Target, table: &Table, place: Option<usize>) -> Result<Targets> {
    match (target, place) {
        (Target::Classes(classes), None) => {
            Ok(Targets::Classes(Labels::none(table.rows()).matched_to(classes)))
        }
        (Target::Classes(classes), Some(place)) => labels(classes, table, place).map(Targets::Classes),
        (Target::Value(_), None) => Ok(Targets::Values(vec![f64::NAN; table.rows()])),
        (Target::Value(encoder), Some(place)) => {
            table.check_decimal(place)?;
            let mut stats = ImputationStats::default();
            let values = table
                .cells_of(place)
                .enumerate()
                .map(|(row, cell)| stats.read(encoder, cell, table, (row, place)).unwrap_or(f64::NAN))
                .collect();
            stats.check_units().map(|()| Targets::Values(values))
        }
    }
}

/// The labels as places in `classes`, which any that are not among them follow.
pub fn labels(classes: &[String], table: &Table, place: usize) -> Result<Labels> {
    let known = Vocabulary::new(classes);
    let name = |cell: Cell| match known.find(&table.spell(cell), table.value(cell).number()) {
        Some(class) => Some(classes[class as usize].clone()),
        None => (table.value(cell) != CellValue::Missing).then(|| table.spell(cell).into_owned()),
    };
    let mut is_label = HashMap::default();
    // A short loop of its own lets the processor fetch many rows at once.
    let cells: Vec<Cell> =
        (0..table.rows()).into_par_iter().with_min_len(1 << 16).map(|row| table.row(row)[place]).collect();
    let cells = cells.into_iter().map(|cell| {
        (cell.unpack().is_ok() || *is_label.entry(cell).or_insert_with(|| name(cell).is_some()))
            .then_some(cell)
    });
    let key = |name: &str| if known.find(name, None).is_some() { name.to_owned() } else { fold(name) };
    let labels = Labels::from_values(cells, |cell| name(cell).unwrap_or_default(), key).matched_to(classes);
    if labels.names.len() > 2 * MOST_CLASSES {
        let (name, count) = (&table.header.names[place], grouped(labels.names.len()));
        refuse!(Remedy::ChooseLabel => "{}: \"{name}\" has {count} different values, which cannot be the model's classes", table.name);
    }
    Ok(labels)
}
