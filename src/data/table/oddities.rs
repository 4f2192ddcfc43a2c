//! The cells that had to be filled in, counted for the user.

use crate::text::counted;

#[derive(Debug, Default)]
pub struct ImputationStats {
    pub(super) missing: usize,
    pub(super) strays: Examples,
    pub(super) unseen: Examples,
}

#[derive(Debug, Default)]
pub(super) struct Examples {
    count: usize,
    first: Option<String>,
}

impl Examples {
    pub fn add(&mut self, example: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(example);
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.take().or(other.first);
    }
}

impl ImputationStats {
    pub fn merge(&mut self, other: Self) {
        self.missing += other.missing;
        self.strays.merge(other.strays);
        self.unseen.merge(other.unseen);
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        let describe = |examples: Examples, noun: &str, rest: &str| {
            Some(format!(
                "took {} {rest} as missing, first {}",
                counted(examples.count, noun),
                examples.first?
            ))
        };
        [
            (self.missing > 0)
                .then(|| format!("filled {} with the training mean", counted(self.missing, "missing cell"))),
            describe(self.strays, "word", "among numbers"),
            describe(self.unseen, "cell", "of an unseen or rare category"),
        ]
        .into_iter()
        .flatten()
    }
}
