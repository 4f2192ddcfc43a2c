//! What outlives the process: model files, saved runs and label corrections.

mod checkpointer;
pub mod corrections;
pub mod labelling;
mod model_file;
pub mod runs;
mod summary;
mod tensors;

pub use checkpointer::Checkpointer;
pub use model_file::Model;
pub use summary::Summary;
