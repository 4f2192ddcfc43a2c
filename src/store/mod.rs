//! What outlives the process: model files, saved runs and label corrections.

pub mod corrections;
pub mod labelling;
mod migrate;
mod model_file;
pub mod runs;
pub mod sorting;
mod tensors;

pub use model_file::ModelFile;
