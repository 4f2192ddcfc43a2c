//! What outlives the process: model files, saved runs and label corrections.

pub mod backup;
pub mod corrections;
pub mod labelling;
mod lock;
mod migrate;
mod model_file;
pub mod runs;
mod tensors;

pub use model_file::ModelFile;
