//! Further inputs made from a table's two, which let one layer draw a curve.

use std::f32::consts::PI;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Derived {
    Squares,
    Product,
    Sines,
}

impl Derived {
    pub fn values(self, x: f32, y: f32) -> impl Iterator<Item = f32> {
        let (first, second) = match self {
            Self::Squares => (x * x, Some(y * y)),
            Self::Product => (x * y, None),
            Self::Sines => ((PI * x).sin(), Some((PI * y).sin())),
        };
        std::iter::once(first).chain(second)
    }

    pub fn names(self, x: &str, y: &str) -> Vec<String> {
        match self {
            Self::Squares => vec![format!("{x}²"), format!("{y}²")],
            Self::Product => vec![format!("{x} × {y}")],
            Self::Sines => vec![format!("sin π{x}"), format!("sin π{y}")],
        }
    }
}
