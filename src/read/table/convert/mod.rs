//! Other formats as comma-separated text, with each row on the line that has its number in the original.

mod arff;
mod json_lines;
mod parquet;
mod rows;
mod workbook;

pub use arff::arff;
pub use json_lines::json_lines;
pub use rows::Rows;
pub use workbook::workbook;

pub use self::parquet::parquet;
