//! The classes in a table's label column, where its cells do not mean what they usually do.

use super::cell::{Cell, Meaning};
use super::reader::TableReader;
use super::sheet::Table;
use crate::data::Progress;
use crate::data::labels::Labels;
use crate::text::class_key;

/// Beside these, `NA` is North America.
const REGIONS: [&str; 14] =
    ["af", "an", "anz", "apac", "as", "asia", "emea", "eu", "jp", "latam", "me", "oc", "row", "sa"];

impl Table {
    /// The labels of a table that is trained on.
    pub(super) fn find_classes(&self, column: usize) -> Labels {
        let mut labels = self.labels(column);
        let regions = labels.names.iter().filter(|name| REGIONS.contains(&&*class_key(name))).count();
        if regions > 0 && 2 * regions >= labels.names.len() {
            labels = self.labels_among(column, &["NA".into()]);
        }
        let spelt = self.spelt_if_fractions(column, &labels).map(|table| table.labels(column));
        spelt.filter(|spelt| count_past_nine(&spelt.names)).unwrap_or(labels)
    }

    /// The labels with no word taken for missing, and `0.5` apart from `0.50`.
    pub(super) fn literal_classes(&self, column: usize) -> Labels {
        let literal = |table: &Self| table.labels_where(column, |cell| cell != Cell::EMPTY);
        let labels = literal(self);
        let spelt = self.spelt_if_fractions(column, &labels).as_ref().map(literal);
        spelt
            .filter(|spelt| spelt.names.len() > labels.names.len() || count_past_nine(&spelt.names))
            .unwrap_or(labels)
    }

    /// The labels, read the way that gave `classes`.
    pub(crate) fn labels_among(&self, column: usize, classes: &[String]) -> Labels {
        let is_padded = |class: &String| fraction(class).is_some() && class.ends_with('0');
        let spelt = classes.iter().any(is_padded).then(|| self.spelt(column)).flatten();
        let (table, keys) = (spelt.as_ref().unwrap_or(self), classes.iter().map(|class| class_key(class)));
        let keys: foldhash::HashSet<String> = keys.collect();
        table.labels_where(column, |cell| {
            table.meaning(cell) != Meaning::Missing || keys.contains(&class_key(&table.spell(cell)))
        })
    }

    fn spelt_if_fractions(&self, column: usize, labels: &Labels) -> Option<Self> {
        labels.names.iter().any(|name| fraction(name).is_some()).then(|| self.spelt(column))?
    }

    /// Numbers lose their spelling as they are read, so this reads the file again, if that can be done.
    fn spelt(&self, column: usize) -> Option<Self> {
        let (source, dialect) = self.origin.as_ref()?;
        let mut reader = TableReader::of(source, dialect).ok()?;
        reader.keep_verbatim(column);
        let again = reader.read_all(&Progress::default()).ok()?;
        (again.lines == self.lines && again.heading == self.heading).then_some(again)
    }
}

/// The digits on each side of the point, of a number that is not whole.
fn fraction(name: &str) -> Option<(&str, u32)> {
    let (whole, digits) = name.split_once('.').filter(|_| name.parse::<f64>().is_ok())?;
    Some((whole, digits.parse().ok().filter(|&digits| digits > 0)?))
}

/// Whether `1.10` is the tenth of a series here, as among versions and sections, and not `1.1`.
fn count_past_nine(names: &[String]) -> bool {
    let parts: Vec<(&str, u32)> = names.iter().filter_map(|name| fraction(name)).collect();
    let is_in_series = |&(whole, digits): &(&str, u32)| {
        let mut others = parts.iter().filter(|other| other.0 == whole).map(|other| other.1);
        others.any(|other| other.abs_diff(digits) == 1 || (digits == 10 && other < 10))
    };
    let mut padded = parts.iter().filter(|(_, digits)| digits % 10 == 0).peekable();
    padded.peek().is_some() && padded.all(is_in_series)
}
