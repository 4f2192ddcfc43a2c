//! A column of numbers.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::read::table::{Cell, CellValue, Table, is_same_unit, with_unit};
use crate::text::truth;

/// Gives `(value − centre) × factor`, with `fill` for a missing value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NumberEncoder {
    pub centre: f64,
    pub factor: f64,
    pub fill: f64,
    /// Whether a second input is 1 where the value is missing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub indicator: bool,
    /// What may follow the number in a cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Words that followed a few of the training table's numbers. Such a cell counts as missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stray_units: Vec<String>,
    /// Whether `<5` is 5. If not, it is missing.
    pub reads_limits: bool,
    /// Whether training had only 0 and 1, which `no` and `yes` may then stand for.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_binary: bool,
}

pub enum Reading {
    Value(f64),
    Missing,
    /// A word among the numbers.
    Stray,
    OtherUnit,
}

impl NumberEncoder {
    /// Of a scaled value. It keeps one wild cell from making a score infinite.
    pub const LIMIT: f64 = 1e18;

    #[inline]
    pub fn read(&self, table: &Table, cell: Cell) -> Reading {
        match table.value(cell) {
            CellValue::Number(value) => Reading::Value(value),
            CellValue::Limit(value) if self.reads_limits => Reading::Value(value),
            CellValue::Missing | CellValue::Gap => Reading::Missing,
            other => self.read_word(&table.spell(cell), other),
        }
    }

    fn read_word(&self, text: &str, value: CellValue) -> Reading {
        match (value, with_unit(text), truth(text)) {
            (CellValue::Quantity(value), Some((_, unit)), _) => {
                let is_same = |other: &String| is_same_unit(unit, other);
                if self.unit.iter().any(is_same) {
                    Reading::Value(value)
                } else if self.stray_units.iter().any(is_same) {
                    Reading::Stray
                } else {
                    Reading::OtherUnit
                }
            }
            (.., Some(is_yes)) if self.is_binary => Reading::Value(u8::from(is_yes).into()),
            _ => Reading::Stray,
        }
    }

    pub fn value(&self, table: &Table, cell: Cell) -> Option<f64> {
        if let Reading::Value(value) = self.read(table, cell) { Some(value) } else { None }
    }

    #[inline]
    pub fn scaled(&self, value: f64) -> f32 {
        ((value - self.centre) * self.factor).clamp(-Self::LIMIT, Self::LIMIT) as f32
    }

    pub fn unscaled(&self, input: f32) -> f64 {
        f64::from(input) / self.factor + self.centre
    }
}
