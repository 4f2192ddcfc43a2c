//! Finding a cell among known classes or categories, however it is spelt.

use std::hash::Hash;

use foldhash::HashMap;

use crate::text::{fold, truth};

pub struct Vocabulary {
    exact: HashMap<String, Option<u32>>,
    folded: HashMap<String, Option<u32>>,
    numbers: HashMap<u64, Option<u32>>,
    truths: HashMap<bool, Option<u32>>,
}

/// The place of the name that has each key, or `None` if several have it.
fn index<K: Eq + Hash>(names: &[String], key: impl Fn(&String) -> Option<K>) -> HashMap<K, Option<u32>> {
    let mut places = HashMap::default();
    for (key, place) in names.iter().zip(0..).filter_map(|(name, place)| Some((key(name)?, place))) {
        places.entry(key).and_modify(|shared| *shared = None).or_insert(Some(place));
    }
    places
}

impl Vocabulary {
    pub fn new(names: &[String]) -> Self {
        let truths = index(names, |name| truth(name));
        Self {
            exact: index(names, |name| Some(name.clone())),
            folded: index(names, |name| Some(fold(name))),
            numbers: index(names, |name| name.parse().ok().map(f64::to_bits)),
            truths: if truths.len() == 2 { truths } else { HashMap::default() },
        }
    }

    /// The name that is spelt the same. Failing that, the only one that differs in case or spacing, is
    /// the same `number`, or is the same of yes and no.
    pub fn find(&self, text: &str, number: Option<f64>) -> Option<u32> {
        let found = self.exact.get(text).or_else(|| self.folded.get(&fold(text)));
        *found
            .or_else(|| self.numbers.get(&number?.to_bits()))
            .or_else(|| self.truths.get(&truth(&fold(text))?))?
    }
}
