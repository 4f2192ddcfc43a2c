//! A model as one ONNX file, with its preprocessing and any pretrained network. See `docs/export.md`.

mod file;
mod graph;
mod mobilenet;
mod network;
mod pictures;
mod proto;
mod spellings;
mod table;
mod vit;

pub use file::{Exported, export};
pub use table::{blurred_columns, check_columns, unsupported_columns};
