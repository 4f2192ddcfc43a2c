//! Writing converted rows.

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{BufWriter, Write};

use crate::error::{Error, Result};

pub struct Rows {
    out: BufWriter<File>,
    cell: String,
}

fn failed(cause: impl Display) -> Error {
    Error::unwritable(&std::env::temp_dir(), cause)
}

impl Rows {
    pub fn new(out: BufWriter<File>) -> Self {
        Self { out, cell: String::new() }
    }

    /// Writes one line. A line break in a cell becomes a space, so that lines keep their numbers.
    pub fn write(&mut self, cells: impl IntoIterator<Item = impl Display>) -> Result<()> {
        for (column, cell) in cells.into_iter().enumerate() {
            self.cell.clear();
            let _ = write!(self.cell, "{cell}");
            if self.cell.contains([',', '"', '\n', '\r']) {
                self.cell = format!("\"{}\"", self.cell.replace('"', "\"\"").replace(['\n', '\r'], " "));
            }
            let separator: &[u8] = if column > 0 { b"," } else { b"" };
            self.out
                .write_all(separator)
                .and_then(|()| self.out.write_all(self.cell.as_bytes()))
                .map_err(failed)?;
        }
        self.out.write_all(b"\n").map_err(failed)
    }

    pub fn skip_line(&mut self) -> Result<()> {
        self.write([""; 0])
    }

    pub fn finish(self) -> Result<File> {
        self.out.into_inner().map_err(failed)
    }
}
