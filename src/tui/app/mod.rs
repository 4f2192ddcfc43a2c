//! The screen's state, and how keys and news change it. Nothing here draws. Each view has its own state
//! and handles its own keys, and gives the app an [`effect::Effect`] for the rest.

pub mod cnn_layout;
mod dashboard;
mod edits;
mod effect;
mod experiment;
mod explainer;
mod fit;
mod form;
mod gallery;
pub mod geometry;
mod heat;
pub mod help;
mod job;
mod leaving;
mod line;
mod live;
mod loading;
mod network;
mod popup;
mod projection;
mod prompt;
mod recorder;
mod review;
mod review_keys;
mod runs;
mod state;
mod steering;
mod threshold;

pub use self::experiment::Experiment;
pub use self::fit::Fit;
pub use self::form::Form;
pub use self::gallery::ImageState;
pub use self::heat::HeatState;
pub use self::line::Line;
pub use self::live::Live;
pub use self::popup::Popup;
pub use self::projection::Projection;
pub use self::prompt::Prompt;
pub use self::review::{Entry, Filter, Review, Sort};
pub use self::state::App;
