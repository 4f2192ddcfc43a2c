//! The names of a table's columns, and finding one table's columns in another.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::text::{some_of, tidy};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub names: Vec<String>,
    /// Without a header the names are `column 1` and so on.
    pub has_header: bool,
}

/// What two spellings of a name share: `Body Mass (g)` is `body_mass_g`. Signs count, so `CD4+` is
/// not `CD4-`, and so does a mark between digits, so `Q1.1` is not `Q11`.
fn name_key(name: &str) -> String {
    let letters: Vec<char> = tidy(name).to_lowercase().chars().collect();
    let keep = |(place, &letter): (usize, &char)| {
        let (before, after) = (letters.get(place.wrapping_sub(1)), letters.get(place + 1));
        match letter {
            '-' if !after.is_some_and(|next| next.is_alphanumeric()) => Some('-'),
            _ if letter.is_alphanumeric() || "+<>%#*".contains(letter) => Some(letter),
            _ => [before, after].iter().all(|side| side.is_some_and(char::is_ascii_digit)).then_some('.'),
        }
    };
    letters.iter().enumerate().filter_map(keep).collect()
}

/// The place of each name whose key no other shares.
fn by_key<'a>(names: impl Iterator<Item = (usize, &'a String)>) -> HashMap<String, Option<usize>> {
    let mut places = HashMap::default();
    for (place, name) in names {
        places.entry(name_key(name)).and_modify(|shared| *shared = None).or_insert(Some(place));
    }
    places.remove("");
    places
}

impl Header {
    pub(super) fn new(cells: &[String], width: usize) -> Self {
        let mut taken = HashSet::default();
        let name = |column: usize| match cells.get(column).filter(|name| !name.is_empty()) {
            Some(name) if taken.insert(name) => name.clone(),
            Some(name) => format!("{name} ({})", column + 1),
            None => format!("column {}", column + 1),
        };
        Self { names: (0..width).map(name).collect(), has_header: !cells.is_empty() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.names.iter().position(|own| own == name);
        exact.or_else(|| *by_key(self.names.iter().enumerate()).get(&name_key(name))?)
    }

    /// The column with this name, or else this number from 1.
    pub fn column(&self, file: &str, name: &str) -> Result<usize> {
        let by_number = || name.trim().parse().ok().filter(|number| (1..=self.names.len()).contains(number));
        match self.find(name).or_else(|| by_number().map(|number| number - 1)) {
            Some(column) => Ok(column),
            None => {
                refuse!("{file}: there is no column \"{name}\"; its columns are {}", some_of(&self.names, 15))
            }
        }
    }

    /// The place here of each of `wanted`'s columns. A name that is spelt another way counts only
    /// if it could be no other column, on either side.
    pub(super) fn places_of(&self, wanted: &Self) -> Vec<Option<usize>> {
        let exact: HashMap<&String, usize> = self.names.iter().zip(0..).collect();
        let mut places: Vec<_> = wanted.names.iter().map(|name| exact.get(name).copied()).collect();
        let taken: HashSet<usize> = places.iter().flatten().copied().collect();
        let free = by_key(self.names.iter().enumerate().filter(|(place, _)| !taken.contains(place)));
        for (key, column) in
            by_key(wanted.names.iter().enumerate().filter(|&(column, _)| places[column].is_none()))
        {
            if let Some(column) = column {
                places[column] = free.get(&key).copied().flatten();
            }
        }
        places
    }

    pub fn is_unnamed(&self, column: usize) -> bool {
        self.names[column] == format!("column {}", column + 1)
    }
}
