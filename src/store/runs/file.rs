//! Reading and writing a run's file.

use std::path::Path;

use super::Record;
use crate::error::Result;
use crate::store::ModelFile;
use crate::store::model_file::RUN_KEY;
use crate::store::tensors::{Header, Writer};
use crate::train::Weights;

/// A run's model, and the weights of each member of its ensemble.
pub type Content<'a> = (&'a ModelFile, &'a [&'a Weights]);

/// All of a run's file.
pub struct Saved {
    pub model: ModelFile,
    pub record: Record,
    pub members: Vec<Weights>,
}

/// How the names of each member's tensors begin.
fn prefixes() -> impl Iterator<Item = String> {
    ["state.".into()].into_iter().chain((1..).map(|member| format!("state.members.{member}.")))
}

pub(super) fn write(path: &Path, record: &Record, content: Option<Content>) -> Result<()> {
    let mut writer = content.map_or_else(Writer::default, with_weights);
    writer.json(RUN_KEY, record);
    writer.write(path)
}

fn with_weights((model, members): Content) -> Writer {
    let mut writer = model.writer();
    for (weights, prefix) in members.iter().zip(prefixes()) {
        let networks = [
            ("", Some(&weights.network)),
            ("average.", weights.average.as_ref()),
            ("best.", weights.best.as_ref()),
        ];
        for (name, network) in networks {
            // Most runs' own weights are the model's, and are stored once.
            if let Some(network) = network.filter(|network| **network != model.network) {
                writer.network(&format!("{prefix}{name}"), network);
            }
        }
        for (index, layer) in weights.moments.iter().enumerate() {
            writer.layer(&format!("{prefix}moments.{index}"), layer);
        }
    }
    writer
}

pub(super) fn read_record(path: &Path) -> Result<Record> {
    Header::read(path)?.without_tensors()?.json(RUN_KEY)
}

pub(super) fn read(path: &Path) -> Result<Saved> {
    let file = Header::read(path)?.with_tensors()?;
    let (model, record): (_, Record) = (ModelFile::of_contents(&file)?, file.json(RUN_KEY)?);
    let (state, network) = (&record.state, |prefix: &str| {
        file.network(prefix, &model.network).unwrap_or_else(|| model.network.clone())
    });
    let weights = |prefix: String| Weights {
        network: network(&prefix),
        moments: (0..).map_while(|index| file.layer(&format!("{prefix}moments.{index}")).cloned()).collect(),
        average: (state.settings.average > 0.0).then(|| network(&format!("{prefix}average."))),
        best: state.best.map(|_| network(&format!("{prefix}best."))),
    };
    let members = prefixes().take(state.settings.ensemble).map(weights).collect();
    Ok(Saved { model, record, members })
}
