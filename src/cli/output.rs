//! The only way text leaves the command line, so that users' text always stays text.

use std::fmt::Display;
use std::io::{self, Write};

use perceptui::text::printable;
use unicode_width::UnicodeWidthStr;

/// A line of results, on stdout.
pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", printable(&text.to_string()))
}

pub fn lines(all: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    all.into_iter().try_for_each(line)
}

/// A remark, on stderr. If nobody reads that, there is nobody to tell.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{}", printable(&text.to_string()));
}

pub fn notes(all: impl IntoIterator<Item = impl Display>) {
    all.into_iter().for_each(note);
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let from_csv = error.downcast_ref().and_then(|error: &csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => Some(cause),
        _ => None,
    });
    error
        .downcast_ref()
        .or(from_csv)
        .is_some_and(|cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Rows in aligned columns: the first `words` of them to the left, and the numbers to the right.
pub fn table(rows: &[Vec<String>], words: usize) -> Vec<String> {
    let width = |cell: &String| printable(cell).width();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(width).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns).map(widest).collect();
    let align = |(column, cell): (usize, &String)| {
        let gap = " ".repeat(widths[column] - width(cell));
        if column < words { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
    };
    rows.iter()
        .map(|row| row.iter().enumerate().map(align).collect::<Vec<_>>().join("  ").trim_end().to_owned())
        .collect()
}
