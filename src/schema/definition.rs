//! The schema as a whole.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Encoder, Features, NumberEncoder, PictureFormat, Scaling, TableSchema};
use crate::model::Shape;
use crate::read::table::{ColumnKind, Template};
use crate::text::fold;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    Classify,
    Regress,
}

/// What a model predicts.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Classes(Vec<String>),
    /// A number, which the network gives scaled as this encoder would scale it.
    Value(NumberEncoder),
}

/// How a picture or a row becomes the model's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Preprocessing {
    Table(TableSchema),
    Pictures {
        format: PictureFormat,
        scaling: Scaling,
        /// The label's column, if the pictures were listed in a manifest.
        label: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub target: Target,
    pub preprocessing: Preprocessing,
}

impl Schema {
    pub fn task(&self) -> Task {
        if matches!(self.target, Target::Value(_)) { Task::Regress } else { Task::Classify }
    }

    /// None for regression.
    pub fn classes(&self) -> &[String] {
        if let Target::Classes(classes) = &self.target { classes } else { &[] }
    }

    /// Two classes share one output unit, and more have one each.
    pub fn output_units(&self) -> usize {
        if self.classes().len() > 2 { self.classes().len() } else { 1 }
    }

    pub fn table(&self) -> Option<&TableSchema> {
        if let Preprocessing::Table(table) = &self.preprocessing { Some(table) } else { None }
    }

    pub fn picture_format(&self) -> Option<&PictureFormat> {
        if let Preprocessing::Pictures { format, .. } = &self.preprocessing { Some(format) } else { None }
    }

    /// The shape of the inputs, if they are a picture's pixels.
    pub fn pixels(&self) -> Option<Shape> {
        let format = self.picture_format().filter(|format| format.features == Features::Pixels)?;
        let [height, width, channels] =
            [format.height, format.width, format.channels].map(|side| side as usize);
        Some(Shape { height, width, channels })
    }

    /// How many inputs it makes, apart from words.
    pub fn features(&self) -> usize {
        match &self.preprocessing {
            Preprocessing::Table(table) => table.width(),
            Preprocessing::Pictures { format, .. } => format.features(),
        }
    }

    /// How many words and word pairs are inputs.
    pub fn terms(&self) -> usize {
        self.table().map_or(0, TableSchema::terms)
    }

    /// Whether its parts agree, which in a damaged file they may not.
    pub fn is_sound(&self) -> bool {
        let has_target = !matches!(&self.target, Target::Classes(classes) if classes.len() < 2);
        has_target
            && match &self.preprocessing {
                Preprocessing::Table(table) => table.is_sound(),
                Preprocessing::Pictures { format, scaling, .. } => {
                    format.is_sound() && scaling.fits(format.features())
                }
            }
    }

    /// What the reader needs in order to find the training table's columns in another table.
    pub fn template(&self) -> Option<Template> {
        let table = self.table()?;
        let words = |names: &[String]| ColumnKind::Words(names.iter().map(|name| fold(name)).collect());
        let mut kinds = vec![ColumnKind::Unused; table.header.names.len()];
        for column in &table.columns {
            kinds[column.source] = match &column.encoder {
                Encoder::Number(_) => ColumnKind::Numbers,
                Encoder::Categories { names, .. } => words(names),
                Encoder::Date(_) | Encoder::Text(_) => words(&[]),
            };
        }
        kinds[table.label] =
            if self.task() == Task::Regress { ColumnKind::Numbers } else { words(self.classes()) };
        let TableSchema { label, numbers, .. } = *table;
        Some(Template {
            header: table.header.clone(),
            kinds,
            label,
            numbers,
            subheaders: table.subheaders.clone(),
        })
    }
}
