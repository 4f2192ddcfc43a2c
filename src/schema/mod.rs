//! What training learnt about its data: how a row or a picture becomes inputs, and what is predicted.
//! A schema is fitted once and stored with the model. Applying it never guesses.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod date;
mod definition;
mod derived;
mod number;
mod picture;
mod scaling;
mod table;
mod vocabulary;
mod words;

pub use date::{Cycle, DateEncoder, Period};
pub use definition::{Preprocessing, Schema, Target, Task};
pub use derived::Derived;
pub use number::{NumberEncoder, Reading};
pub use picture::{Features, PictureFormat};
pub use scaling::{RunningStats, Scale, Scaling};
pub use table::{Column, Encoder, Field, TableSchema};
pub use vocabulary::Vocabulary;
pub use words::{TextEncoder, each_term};
