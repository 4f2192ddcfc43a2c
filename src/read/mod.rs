//! From bytes to raw records: tables, pictures, IDX files, archives and the built-in data sets.
//! Nothing here knows what a column or a folder means.

pub mod archive;
mod builtin;
mod cats_dogs;
pub mod generated;
pub mod idx;
pub mod picture;
mod source;
pub mod table;

pub use builtin::Builtin;
pub use source::Source;
