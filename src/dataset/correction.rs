//! A user's change to one sample's label, kept apart from the user's files.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    /// A hash of the sample's content, in hexadecimal.
    pub key: String,
    /// What the sample was called, for people who read the file.
    pub name: String,
    /// The label in the user's files. The correction applies only while it still stands.
    pub was: String,
    /// `None` leaves the sample out.
    pub label: Option<String>,
    /// If it is given, the key is the hash of a row's text, seeded with this line number.
    pub line: Option<u64>,
}
