//! What the user has said of a table's form, in place of each guess.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::Decimal;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DateOrder {
    Day,
    Month,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialect {
    pub separator: Option<u8>,
    pub header: Option<bool>,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
    /// Lines at the top that are no part of the table.
    pub skip_rows: Option<u64>,
    /// The columns' names, for a table with no header.
    pub names: Vec<String>,
}
