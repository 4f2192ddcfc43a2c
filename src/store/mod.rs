//! What outlives the process: model files, saved runs and label corrections.

pub mod corrections;
mod keeper;
pub mod labelling;
mod model_file;
pub mod runs;
mod summary;
mod tensors;

pub use keeper::Keeper;
pub use model_file::Model;
pub use summary::Summary;
