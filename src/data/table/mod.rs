//! Tables as people save them: reading one, finding its label, and encoding its columns.

mod blocks;
mod cell;
pub(super) mod duplicates;
mod encoding;
pub(super) mod label;
mod layout;
mod learn;
mod profile;
mod reader;
mod sheet;

pub use cell::Decimal;
pub use encoding::{Column, Derived, Encoding, Kind, Oddities, scaled};
pub use layout::Dialect;
pub(super) use learn::Training;
pub use reader::TableReader;
pub use sheet::{Heading, Table};
