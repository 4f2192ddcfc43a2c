//! A column of dates or times: its trend, and its month, weekday and hour as categories.

use chrono::{DateTime, Datelike, Timelike};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::read::table::DateOrder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Month,
    Weekday,
    Hour,
}

impl Period {
    pub fn length(self) -> usize {
        match self {
            Self::Month => 12,
            Self::Weekday => 7,
            Self::Hour => 24,
        }
    }

    /// From 0, which is January, Monday or midnight.
    pub fn of(self, seconds: i64) -> usize {
        let moment = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
        (match self {
            Self::Month => moment.month0(),
            Self::Weekday => moment.weekday().num_days_from_monday(),
            Self::Hour => moment.hour(),
        }) as usize
    }
}

/// One input for each step of a period. A step that training lacked gives the `shares` of the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub period: Period,
    pub shares: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DateEncoder {
    /// `None` if no date of the training table needed one.
    pub order: Option<DateOrder>,
    /// The first and the last moment of training, in seconds since 1970.
    pub span: [i64; 2],
    /// Those that varied in training.
    pub cycles: Vec<Cycle>,
}

impl DateEncoder {
    /// From −1 at the start of training to 1 at its end. It stays there, since a network that
    /// extends a trend into later years is usually far off.
    pub fn trend(&self, seconds: i64) -> f32 {
        let [first, last] = self.span.map(|end| end as f64);
        (2.0 * (seconds as f64 - first) / (last - first).max(1.0) - 1.0).clamp(-1.0, 1.0) as f32
    }
}
