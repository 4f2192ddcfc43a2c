//! The core of perceptui. It never prints and knows no terminal.
//!
//! | Module | Job |
//! |---|---|
//! | [`kernel`] | Matrix products, convolutions and vector loops, for the instruction set found at run time |
//! | [`data`] | A [`data::Dataset`] and where one comes from: built-ins, tables, pictures, IDX |
//! | [`model`] | Layers, activations, costs and the two learning rules |
//! | [`train`] | The seeded, steppable [`train::Trainer`], its settings, history and metrics |
//! | [`store`] | Model files, saved runs and label corrections |
//!
//! Imports run one way: `store → train → model → kernel`, and `train → data → kernel`.
//! The other modules are small and serve all of these.

pub mod data;
pub mod error;
pub mod files;
pub mod kernel;
pub mod ladder;
pub mod model;
pub mod random;
pub mod store;
pub mod text;
pub mod train;

pub use error::{Error, Result};
