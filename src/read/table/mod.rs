//! Tables as people save them. Every format becomes delimited text, which one parser reads.

mod blocks;
mod cell;
mod container;
mod convert;
pub mod date;
mod decimal;
mod dialect;
mod footer;
mod format;
mod header;
mod layout;
mod parser;
mod plain_cells;
mod reader;
mod sample;
mod setup;
mod storage;
mod template;

pub use cell::{Cell, CellValue, Decimal, MISSING, SPREADSHEET_ERRORS, is_same_unit, with_unit};
pub use decimal::NumberFormat;
pub use dialect::{DateOrder, Dialect};
pub use header::Header;
pub use reader::TableReader;
pub use setup::ReadOptions;
pub use storage::Table;
pub use template::{ColumnKind, Template};
