//! Putting the graph and its metadata together, and writing them where that is safe.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use prost::Message;

use super::graph::{Graph, IR_VERSION, OPSET};
use super::proto::{ModelProto, OperatorSetIdProto, StringStringEntryProto};
use super::{network, pictures, table};
use crate::error::{Result, refuse};
use crate::files;
use crate::model::Threshold;
use crate::model::backbone::WeightsFrom;
use crate::progress::Progress;
use crate::schema::{Preprocessing, Target};
use crate::store::model_file::ModelFile;
use crate::text::{exact, megabytes};

/// Protobuf's limit on a message.
const MOST_BYTES: u64 = i32::MAX as u64;

/// What was written.
pub struct Exported {
    pub inputs: Vec<String>,
    pub output: String,
}

pub fn export(model: &ModelFile, path: &Path, weights: WeightsFrom, progress: &Progress) -> Result<Exported> {
    check_destination(path)?;
    let graph = Graph::default();
    let mut features = match &model.schema.preprocessing {
        Preprocessing::Table(table) => table::features(&graph, table)?,
        Preprocessing::Pictures { format, scaling, .. } => {
            pictures::features(&graph, format, scaling, weights, progress)?
        }
    };
    if let Some(convolutions) = &model.network.convolutions {
        features = pictures::convolve(convolutions, features);
    }
    let output = network::output(&graph, &model.network, network::scores(&model.network, features));
    let graph = graph.finish(env!("CARGO_PKG_NAME"));
    let inputs = graph.input.iter().map(|input| input.name.clone()).collect();

    let entry = |(key, value): (&str, String)| StringStringEntryProto { key: key.into(), value };
    let file = ModelProto {
        ir_version: IR_VERSION,
        producer_name: env!("CARGO_PKG_NAME").into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(graph),
        opset_import: vec![OperatorSetIdProto { version: OPSET }],
        metadata_props: metadata(model).into_iter().map(entry).collect(),
    };
    let bytes = file.encoded_len() as u64;
    if bytes > MOST_BYTES {
        refuse!("the model takes {}, and one ONNX file holds 2 GB; train a smaller one", megabytes(bytes));
    }
    files::write_atomically(path, &file.encode_to_vec())?;
    Ok(Exported { inputs, output })
}

/// What the caller must know beside the graph.
fn metadata(model: &ModelFile) -> Vec<(&'static str, String)> {
    let mut metadata = Vec::new();
    if let Target::Classes(classes) = &model.schema.target {
        metadata.push(("classes", serde_json::json!(classes).to_string()));
    }
    if let Some(Threshold { positive, probability }) = model.network.threshold {
        metadata.push(("positive", model.schema.classes()[positive as usize].clone()));
        metadata.push(("threshold", exact(probability)));
    }
    if let Some(format) = model.schema.picture_format() {
        metadata.push(("resample", format.resample.to_string()));
    }
    metadata
}

/// Refuses a place that cannot be written, or that holds anything but an ONNX file.
fn check_destination(path: &Path) -> Result<()> {
    let shown = path.display();
    if path.is_dir() || path.to_string_lossy().ends_with('/') {
        refuse!("{shown} is a folder; name a file, such as {}", path.join("model.onnx").display());
    }
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
        refuse!("{shown}: the export is an ONNX file; name it {}", path.with_extension("onnx").display());
    }
    if path.exists() && !is_onnx(path) {
        refuse!("{shown} exists and is not an ONNX file, so it will not be replaced; choose another name");
    }
    if let Err(cause) = files::draft(path) {
        refuse!("cannot write in {}: {cause}; choose another place", files::folder_of(path).display());
    }
    Ok(())
}

/// ONNX has no signature, so this takes reading the file.
fn is_onnx(path: &Path) -> bool {
    let mut bytes = Vec::new();
    // Opening a pipe would wait for ever.
    path.is_file()
        && File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes)).is_ok()
        && ModelProto::decode(&bytes[..]).is_ok_and(|model| model.ir_version > 0 && model.graph.is_some())
}
