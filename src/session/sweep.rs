//! Several runs in a row, of which the best on the validation set is kept.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::search::Search;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::ladder;
use crate::train::{Overrides, Plan, Settings, validation_share};

pub struct Sweep {
    /// The runs that follow the one under way.
    pub(super) waiting: VecDeque<Settings>,
    pub(super) kind: Kind,
    /// The number of its first run.
    pub(super) first: usize,
    pub(super) started: Instant,
}

pub(super) enum Kind {
    List,
    Search(Box<Search>),
    /// The first run has finished, and its challenger is being tried.
    Challenge,
}

/// Every run of a sweep needs a validation set, however few the samples are.
fn validated(overrides: &Overrides, data: &Dataset) -> Result<Plan> {
    let share =
        overrides.validation_share.filter(|&share| share > 0.0).unwrap_or_else(|| validation_share(data));
    Overrides { validation_share: Some(share), ..overrides.clone() }.plan(data)
}

impl Sweep {
    pub(super) fn new(waiting: VecDeque<Settings>, kind: Kind, first: usize) -> Self {
        Self { waiting, kind, first, started: Instant::now() }
    }

    /// The settings of its first run, and the sweep that follows that.
    fn of(all: impl IntoIterator<Item = Settings>, kind: Kind) -> (Settings, Self) {
        let mut waiting = VecDeque::from_iter(all);
        (waiting.pop_front().expect("a sweep has a run"), Self::new(waiting, kind, 1))
    }

    /// One run for each of `all`, which is not empty.
    pub fn list(all: &[Overrides], data: &Dataset) -> Result<(Settings, Self)> {
        let all: Vec<Settings> =
            all.iter().map(|overrides| Ok(validated(overrides, data)?.settings)).collect::<Result<_>>()?;
        Ok(Self::of(all, Kind::List))
    }

    /// Ten rates around that of `settings`.
    pub fn rates(settings: &Settings, data: &Dataset) -> Result<(Settings, Self)> {
        let lowest = (0..5).fold(settings.rate, |rate, _| ladder::step(rate, false));
        let rates = std::iter::successors(Some(lowest), |&rate| Some(ladder::step(rate, true))).take(10);
        Self::list(
            &rates.map(|rate| Overrides { rate: Some(rate), ..settings.into() }).collect::<Vec<_>>(),
            data,
        )
    }

    /// The defaults first, then whatever the search tries within `time`.
    pub fn search(fixed: &Overrides, data: &Dataset, time: Duration) -> Result<(Settings, Self)> {
        let Plan { settings, challenger } = validated(fixed, data)?;
        let search = Search::new(fixed.clone(), data.schema.table().is_some(), time);
        Ok(Self::of([settings].into_iter().chain(challenger), Kind::Search(Box::new(search))))
    }
}
