//! Picture files: finding them, decoding them and resizing them.

pub mod file;
mod manifest;
mod resize;
mod tone;
mod walk;

pub use file::{has_picture_extension, is_picture, open_upright};
pub use manifest::Manifest;
pub use resize::{Resample, resize, resize_own};
pub use tone::{Background, Tone};
pub use walk::{TEST_WORDS, TRAINING_WORDS, VALIDATION_WORDS, is_clutter, walk};
