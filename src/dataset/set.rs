//! Samples with their targets and their split.

use std::sync::Arc;

use super::split::Grouping;
use super::{DataSpec, Origin, Samples, Targets};
use crate::model::Label;
use crate::note::{Note, SampleKind};
use crate::schema::{Features, Scale, Schema, Target, Task};
use crate::text::brief;

#[derive(Clone, Debug)]
pub struct Dataset {
    pub name: String,
    /// Loads this data set again. Of the corrections, it holds those that applied.
    pub spec: DataSpec,
    pub schema: Arc<Schema>,
    pub samples: Arc<Samples>,
    pub scale: Scale,
    /// One for each sample.
    pub targets: Targets,
    /// The training part, from which a run may cut a validation set.
    pub train: Vec<u32>,
    /// A validation set that came with the data. Its samples are the last.
    pub validation: Vec<u32>,
    pub test: Vec<u32>,
    /// Samples of a given test set that repeat training samples, and so are not in `test`.
    pub duplicates: Vec<u32>,
    pub grouping: Grouping,
    /// The test samples and all the targets as the files give them, if corrections changed any.
    pub uncorrected: Option<(Vec<u32>, Targets)>,
    pub notes: Vec<Note>,
    /// Pictures or rows that could not be used.
    pub skipped: usize,
}

impl Dataset {
    /// The inputs of a sample, words included.
    pub fn features(&self) -> usize {
        self.samples.features() + self.schema.terms()
    }

    pub fn is_regression(&self) -> bool {
        self.schema.task() == Task::Regress
    }

    /// The model's classes, then any that only the samples have.
    pub fn classes(&self) -> &[String] {
        self.targets.classes()
    }

    /// If the model has two classes, the one that is rarer in the training part, or else in the test set.
    pub fn positive(&self) -> Option<u32> {
        let samples = if self.train.is_empty() { &self.test } else { &self.train };
        (self.schema.classes().len() == 2)
            .then(|| self.targets.class_counts(samples))
            .map(|counts| u32::from(counts[1] <= counts[0]))
    }

    pub fn original_targets(&self) -> &Targets {
        self.uncorrected.as_ref().map_or(&self.targets, |(_, targets)| targets)
    }

    /// The test samples and the targets as the files give them, if corrections changed the test set.
    pub fn uncorrected_test(&self) -> Option<(&[u32], &Targets)> {
        let (test, targets) = self.uncorrected.as_ref()?;
        test.iter().any(|&sample| targets.get(sample) != self.targets.get(sample)).then_some((test, targets))
    }

    pub fn kind(&self) -> SampleKind {
        if self.schema.table().is_some() { SampleKind::Row } else { SampleKind::Picture }
    }

    pub fn has_files(&self) -> bool {
        matches!(self.samples.origin, Origin::Files { .. })
    }

    /// Whether pretrained features are worth suggesting: neither the user nor `auto` has weighed them.
    pub fn overlooks_pretrained(&self) -> bool {
        self.is_raw_photos() && self.spec.pictures.features.is_none()
    }

    /// Picture files read as pixels.
    pub fn is_raw_photos(&self) -> bool {
        self.has_files()
            && self.schema.picture_format().is_some_and(|format| format.features == Features::Pixels)
    }

    /// A note on the test samples whose classes the model lacks, if there are any.
    pub fn unknown_classes(&self) -> Option<Note> {
        let (known, counts) = (self.schema.classes().len(), self.targets.class_counts(&self.test));
        let classes: Vec<String> = (known..counts.len())
            .filter(|&class| counts[class] > 0)
            .map(|class| self.classes()[class].clone())
            .collect();
        (!classes.is_empty()).then(|| Note::UnknownClasses {
            count: counts[known..].iter().sum(),
            kind: self.kind(),
            classes,
        })
    }

    /// A label as short text. An amount gets more digits if the amounts lie close together, as latitudes do.
    pub fn brief(&self, label: Label) -> String {
        match (label, &self.schema.target) {
            (Label::Value(value), Target::Value(encoder)) => {
                brief(value, 4 + (encoder.centre * encoder.factor).abs().log10() as usize)
            }
            _ => self.targets.exact(label),
        }
    }

    /// The name of the label's column, for a table.
    pub fn label_name(&self) -> Option<&str> {
        self.schema.table().map(|table| &*table.header.names[table.label])
    }
}
