//! A user's change to one sample's label, kept apart from the user's files.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Dataset, UNLABELLED};
use crate::text::{class_key, counted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    /// The sample's [`super::Samples::key`], in hexadecimal.
    pub key: String,
    /// What the sample was called, for people who read the file.
    pub name: String,
    /// The label in the user's files. The correction applies only while it still stands.
    pub was: String,
    /// `None` leaves the sample out.
    pub label: Option<String>,
}

impl Dataset {
    /// The correction that would give `sample` this class, or leave it out.
    pub fn correction(&self, sample: u32, class: Option<u32>) -> Correction {
        let key = format!("{:016x}", self.samples.key(sample));
        let current = self.classes.get(self.labels[sample as usize] as usize);
        let earlier = self.spec.corrections.iter().find(|earlier| earlier.key == key);
        Correction {
            was: earlier.map(|earlier| &earlier.was).or(current).cloned().unwrap_or_default(),
            name: self.samples.name(sample),
            label: class.map(|class| self.classes[class as usize].clone()),
            key,
        }
    }

    /// The corrections that fit a sample here, each with the sample and its new class.
    pub fn matches<'a>(&self, corrections: &'a [Correction]) -> Vec<(u32, Option<u32>, &'a Correction)> {
        let classes: HashMap<String, u32> =
            self.classes.iter().map(|class| class_key(class)).zip(0..).collect();
        let class = |name: &str| classes.get(&class_key(name)).copied();
        let resolve = |correction: &'a Correction| {
            let new = match &correction.label {
                Some(label) => Some(class(label)?),
                None => None,
            };
            Some((
                (u64::from_str_radix(&correction.key, 16).ok()?, class(&correction.was)?),
                (new, correction),
            ))
        };
        let wanted: HashMap<(u64, u32), _> = corrections.iter().filter_map(resolve).collect();
        // A row's key is slow to make, and only a row on the same line can have it.
        let lines = wanted.values().filter_map(|(_, each)| each.name.strip_prefix("line ")?.parse().ok());
        let lines: foldhash::HashSet<u64> = lines.collect();
        let could_match = |&&sample: &&u32| {
            !wanted.is_empty()
                && self.samples.table_row(sample).is_none_or(|(table, row)| lines.contains(&table.line(row)))
        };
        let find = |&sample: &u32| {
            let &(new, correction) = wanted.get(&(self.samples.key(sample), self.labels[sample as usize]))?;
            Some((sample, new, correction))
        };
        self.train.iter().chain(&self.test).filter(could_match).filter_map(find).collect()
    }

    /// Applies the spec's corrections, and forgets those that belong to other data.
    pub(super) fn apply_corrections(&mut self) {
        let corrections = std::mem::take(&mut self.spec.corrections);
        let matches = self.matches(&corrections);
        if matches.is_empty() {
            return;
        }
        let before = (self.test.clone(), self.labels_of(&self.test));
        for &(sample, class, correction) in &matches {
            self.labels[sample as usize] = class.unwrap_or(UNLABELLED);
            self.spec.corrections.push(correction.clone());
        }
        if self.labels_of(&before.0) != before.1 {
            self.uncorrected_test = Some(before);
        }
        for part in [&mut self.train, &mut self.test] {
            part.retain(|&sample| self.labels[sample as usize] != UNLABELLED);
        }
        let excluded = matches.iter().filter(|(_, class, _)| class.is_none()).count();
        self.notes.push(format!(
            "applied corrections made in Review: {} changed, {} excluded",
            counted(matches.len() - excluded, "label"),
            counted(excluded, "sample"),
        ));
    }
}
