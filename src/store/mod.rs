//! What outlives the process: model files, their ONNX exports, saved runs and label corrections.

pub mod backup;
pub mod corrections;
pub mod labelling;
mod lock;
mod migrate;
mod model_file;
pub mod onnx;
pub mod runs;
pub mod sorting;
mod tensors;

pub use model_file::ModelFile;
