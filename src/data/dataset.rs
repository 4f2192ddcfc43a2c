//! Samples with their labels and their split.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::picture::{Features, PictureFormat};
use super::table::Encoding;
use super::{DataSpec, Origin, Samples, Scale, Scaling};

/// How a picture or a row becomes the model's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Preprocessing {
    Table(Encoding),
    Pictures { format: PictureFormat, scaling: Scaling },
}

impl Preprocessing {
    /// How many inputs it makes. `None` if its parts disagree, as in a damaged file.
    pub fn features(&self) -> Option<usize> {
        match self {
            Self::Table(encoding) => encoding.is_sound().then(|| encoding.width()),
            Self::Pictures { format, scaling } => {
                let features = format.is_sound().then(|| format.features())?;
                let fits = match scaling {
                    Scaling::Each { centre, factor } => centre.len() == features && factor.len() == features,
                    Scaling::All { .. } => true,
                };
                fits.then_some(features)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Dataset {
    pub name: String,
    /// Loads this data set again. Of the corrections, it holds those that applied.
    pub spec: DataSpec,
    pub samples: Arc<Samples>,
    pub preprocessing: Preprocessing,
    pub scale: Scale,
    pub classes: Vec<String>,
    /// One for each sample: a class, or [`super::UNLABELLED`].
    pub labels: Vec<u32>,
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// The test samples and their labels as the files give them, if corrections changed any.
    pub uncorrected_test: Option<(Vec<u32>, Vec<u32>)>,
    /// What was understood, in a few lines.
    pub notes: Vec<String>,
    /// Pictures or rows that could not be used.
    pub skipped: usize,
}

impl Dataset {
    pub fn features(&self) -> usize {
        self.samples.features()
    }

    pub fn picture_format(&self) -> Option<&PictureFormat> {
        match &self.preprocessing {
            Preprocessing::Pictures { format, .. } => Some(format),
            Preprocessing::Table(_) => None,
        }
    }

    pub fn encoding(&self) -> Option<&Encoding> {
        match &self.preprocessing {
            Preprocessing::Table(encoding) => Some(encoding),
            Preprocessing::Pictures { .. } => None,
        }
    }

    pub fn has_files(&self) -> bool {
        matches!(self.samples.origin, Origin::Files { .. })
    }

    /// Picture files read as pixels, which pretrained features would serve better.
    pub fn is_raw_photos(&self) -> bool {
        self.has_files() && self.picture_format().is_some_and(|format| format.features == Features::Pixels)
    }

    pub fn labels_of(&self, samples: &[u32]) -> Vec<u32> {
        samples.iter().map(|&sample| self.labels[sample as usize]).collect()
    }

    /// How many of `samples` each class has.
    pub fn class_counts(&self, samples: &[u32]) -> Vec<usize> {
        super::labels::count(self.classes.len(), &self.labels, samples)
    }

    /// Changes if any sample, label or part of the split does.
    pub fn fingerprint(&self) -> String {
        let mut hasher = Xxh3::new();
        hasher.update(match &self.samples.origin {
            // Decoders and instruction sets may differ by a level; the files are what matters.
            Origin::Files { keys, .. } => bytemuck::cast_slice(keys),
            _ => self.samples.values.raw(0..self.samples.count()),
        });
        for numbers in [&self.labels, &self.train, &self.test] {
            hasher.update(bytemuck::cast_slice(numbers));
        }
        format!("{:016x}", hasher.digest())
    }
}
