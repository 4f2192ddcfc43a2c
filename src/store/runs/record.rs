//! What a run's file holds beyond its model.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::dataset::{Bits, DataSpec, Dataset, Hashed, Targets};
use crate::train::{Settings, State};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub spec: DataSpec,
    #[serde(flatten)]
    pub keys: DataKeys,
    /// Accuracies or RMSEs, of exactly these weights. A save in the middle of training has none.
    pub train_score: Option<f64>,
    pub validation_score: Option<f64>,
    pub test_score: Option<f64>,
    #[serde(default)]
    pub is_regression: bool,
    #[serde(flatten)]
    pub out: OutRecord,
    /// The validation set of each member of the ensemble.
    #[serde(default)]
    pub validation: Vec<Bits>,
    /// The simpler model that is still to be tried.
    pub challenger: Option<Settings>,
    /// The sweep that was under way, if this was its current run.
    pub sweep: Option<SweepRecord>,
    /// Whether the file holds this record alone, as for the lesser runs of a sweep.
    #[serde(default)]
    pub lacks_weights: bool,
    /// Whether the user has chosen or resumed the run, so that its sweep must not drop its weights.
    #[serde(default)]
    pub is_pinned: bool,
    pub state: State,
}

/// Hashes by which a run's data is known again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataKeys {
    /// Of the samples, the labels and the split.
    pub fingerprint: String,
    /// Of the labels as the files give them, which no split, encoding or correction changes.
    pub labels: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutRecord {
    /// Where the run's model is wanted.
    #[serde(rename = "out")]
    pub path: Option<PathBuf>,
    /// The digest of the model that the run last wrote there.
    pub written: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepRecord {
    pub waiting: Vec<Settings>,
    /// The names of its best runs so far.
    pub leaders: Vec<String>,
}

impl DataKeys {
    pub fn of(data: &Dataset) -> Self {
        let labels = match data.original_targets() {
            Targets::Classes(labels) => xxh3_64(bytemuck::cast_slice(&labels.codes)),
            Targets::Values(values) => xxh3_64(bytemuck::cast_slice(values)),
        };
        Self { fingerprint: Hashed::Values.of_dataset(data), labels: Some(format!("{labels:016x}")) }
    }
}

impl Record {
    /// Whether the run learnt the same labels of the same data, however that was split or encoded.
    /// `spec` is anchored.
    pub fn is_on(&self, spec: &DataSpec, keys: &DataKeys) -> bool {
        let has_same_labels = match (&self.keys.labels, &keys.labels) {
            _ if spec.builtin().is_some() && spec.columns.label == self.spec.columns.label => true,
            (Some(own), Some(other)) => own == other,
            _ => spec.columns.label == self.spec.columns.label,
        };
        self.keys.fingerprint == keys.fingerprint || (self.spec.source == spec.source && has_same_labels)
    }

    /// Whether anything is left to train.
    pub fn is_unfinished(&self) -> bool {
        self.state.is_running() || (self.state.is_finished() && self.challenger.is_some())
    }
}
