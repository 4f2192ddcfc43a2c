//! Tables as people save them: reading one, finding its label, and encoding its columns.

mod blocks;
mod cell;
mod classes;
mod derived;
pub(super) mod duplicates;
mod encoding;
pub(super) mod label;
mod layout;
mod learn;
mod matching;
mod oddities;
mod parser;
mod profile;
mod reader;
mod sheet;
mod units;

pub use cell::Decimal;
pub use derived::Derived;
pub use encoding::{Column, Encoding, Kind, scaled};
pub use layout::Dialect;
pub(super) use learn::Training;
pub use oddities::ImputationStats;
pub use reader::TableReader;
pub use sheet::{Header, Table};
