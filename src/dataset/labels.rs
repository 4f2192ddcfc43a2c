//! Labels as a source spells them, and the classes they make.

use indexmap::IndexMap;

use crate::schema::Vocabulary;
use crate::text::fold;

/// The label of a sample that has none.
pub const UNLABELLED: u32 = u32::MAX;
/// The confusion matrix grows with the square of this.
pub const MOST_CLASSES: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// In class order.
    pub names: Vec<String>,
    /// One for each sample: a place in `names`, or [`UNLABELLED`].
    pub codes: Vec<u32>,
}

impl Labels {
    pub fn from_words<'a>(words: impl Iterator<Item = Option<&'a str>>) -> Self {
        Self::from_values(words, str::to_owned, fold)
    }

    /// Merges the spellings that share a `key` under the commonest, and orders the classes.
    pub fn from_values<T: Copy + Eq + std::hash::Hash>(
        values: impl Iterator<Item = Option<T>>,
        spell: impl Fn(T) -> String,
        key: impl Fn(&str) -> String,
    ) -> Self {
        let mut seen = IndexMap::<T, usize, foldhash::fast::RandomState>::default();
        let mut code = |value| {
            let entry = seen.entry(value);
            let index = entry.index() as u32;
            *entry.or_default() += 1;
            index
        };
        let codes = values.map(|value| value.map_or(UNLABELLED, &mut code)).collect();

        let spellings: Vec<String> = seen.keys().map(|&value| spell(value)).collect();
        let keys: Vec<String> = spellings.iter().map(|spelling| key(spelling)).collect();
        let lower: Vec<String> = keys.iter().map(|key| key.to_lowercase()).collect();
        let numbers: Option<Vec<f64>> = keys.iter().map(|key| key.parse().ok()).collect();
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by(|&a, &b| {
            let by_number =
                numbers.as_ref().map_or(std::cmp::Ordering::Equal, |all| all[a].total_cmp(&all[b]));
            by_number
                .then_with(|| (&lower[a], &keys[a]).cmp(&(&lower[b], &keys[b])))
                .then(seen[b].cmp(&seen[a]))
        });
        let (mut names, mut places) = (Vec::new(), vec![0; keys.len()]);
        for class in order.chunk_by(|&a, &b| keys[a] == keys[b]) {
            for &spelling in class {
                places[spelling] = names.len() as u32;
            }
            names.push(spellings[class[0]].clone());
        }
        Self { names, codes: recode(codes, &places) }
    }

    pub fn none(samples: usize) -> Self {
        Self { names: Vec::new(), codes: vec![UNLABELLED; samples] }
    }

    pub fn unlabelled(&self) -> usize {
        self.codes.iter().filter(|&&code| code == UNLABELLED).count()
    }

    /// Keeps the samples that `keep` marks, and the classes that still have one.
    pub fn retain(&mut self, keep: &[bool]) {
        retain(&mut self.codes, keep);
        let all: Vec<u32> = (0..self.codes.len() as u32).collect();
        let present: Vec<bool> = count(self.names.len(), &self.codes, &all).iter().map(|&n| n > 0).collect();
        let mut names = self.names.clone();
        retain(&mut names, &present);
        *self = self.matched_to(&names);
        self.names.truncate(names.len());
    }

    /// The same labels with `classes` as their first names. Those that are not among them follow.
    #[must_use]
    pub fn matched_to(&self, classes: &[String]) -> Self {
        let (known, mut names) = (Vocabulary::new(classes), classes.to_vec());
        let place = |name: &String| {
            known.find(name, name.parse().ok()).unwrap_or_else(|| {
                names.push(name.clone());
                names.len() as u32 - 1
            })
        };
        let places: Vec<u32> = self.names.iter().map(place).collect();
        Self { codes: recode(self.codes.clone(), &places), names }
    }

    /// Adds other samples, whose classes are matched by name.
    pub fn extend(&mut self, other: &Self) {
        let other = other.matched_to(&self.names);
        self.names = other.names;
        self.codes.extend(other.codes);
    }
}

fn recode(mut codes: Vec<u32>, places: &[u32]) -> Vec<u32> {
    for code in &mut codes {
        *code = places.get(*code as usize).copied().unwrap_or(UNLABELLED);
    }
    codes
}

/// Keeps the items that `keep` marks.
pub fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut marks = keep.iter();
    items.retain(|_| marks.next().is_some_and(|&kept| kept));
}

/// How many of `samples` each class has.
pub fn count(classes: usize, labels: &[u32], samples: &[u32]) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for &sample in samples {
        if let Some(count) = counts.get_mut(labels[sample as usize] as usize) {
            *count += 1;
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_ordered_as_numbers_and_words_alphabetically() {
        let labels = Labels::from_words(["10", "9", "-1"].map(Some).into_iter());
        assert_eq!(
            (labels.names, labels.codes),
            (["-1", "9", "10"].map(String::from).to_vec(), vec![2, 1, 0])
        );
        let labels =
            Labels::from_words([Some("DOG"), Some("cat"), None, Some("Dog"), Some("Dog")].into_iter());
        assert_eq!(labels.names, ["cat", "Dog"]);
        assert_eq!(labels.codes, [1, 0, UNLABELLED, 1, 1]);
    }
}
