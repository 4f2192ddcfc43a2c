//! Load a model that perceptui wrote and predict with it, or train one, from another Rust program.
//!
//! ```
//! use perceptui::{Answer, Model, TrainOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("penguins.safetensors");
//! let options = TrainOptions { label: Some("species".into()), ..TrainOptions::default() };
//! let trained = perceptui::train("data/penguins.csv", &options)?;
//! assert!(trained.test_score > Some(0.9));
//! trained.model.save(&path)?;
//!
//! let model = Model::load(&path)?;
//! let rows = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year
//!             Biscoe,50,15,230,5700,male,2008";
//! let predictions = model.predict_csv(rows)?;
//! assert!(matches!(&predictions[0].answer, Answer::Class { name, .. } if name == "Gentoo"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That is the whole of the supported interface. The hidden modules serve the `perceptui` program and
//! change freely; `docs/architecture.md` describes them. The library never prints.

mod api;
#[doc(hidden)]
pub mod dataset;
#[doc(hidden)]
pub mod download;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod files;
mod hub;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod ladder;
mod memory;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod note;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod progress;
mod random;
#[doc(hidden)]
pub mod read;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod train;

pub use api::{Answer, Model, Prediction, TrainOptions, Trained, train};
pub use error::{Error, Result};
