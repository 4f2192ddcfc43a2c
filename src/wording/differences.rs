//! The settings in which some runs differ, for every table of runs.

use indexmap::{IndexMap, IndexSet};
use perceptui::dataset::DataSpec;
use perceptui::schema::Features;
use perceptui::text::exact;
use perceptui::train::{Hyperparameter, State};
use unicode_width::UnicodeWidthStr;

use crate::settings;

/// Everything that was set for a run, by the name of its flag.
pub type Described = IndexMap<&'static str, String>;

/// A rate that was changed on the way also shows where it ended.
pub fn describe_run(state: &State, spec: &DataSpec) -> Described {
    let with_changes = |(setting, mut value): (&settings::Setting, String)| {
        let is_changed = |&which: &Hyperparameter| {
            which != Hyperparameter::Iterations
                && state.changes_so_far().any(|change| change.parameter == which)
        };
        let changed = setting.flag.parse().ok().filter(is_changed);
        value.extend(changed.map(|which| format!("→{}", exact(state.current(which)))));
        (setting.flag, value)
    };
    let described = settings::describe(&state.settings).into_iter().map(with_changes);
    let options = data_options(state, spec).map(|(name, value)| (name, value.unwrap_or(UNSET.into())));
    let mut all: Described = described.chain(options).collect();
    // Any other setting that is absent is one that the model does not have.
    all.entry("threshold").or_insert(UNSET.into());
    all
}

/// The value of an option that was left to the data.
pub const UNSET: &str = "default";

fn data_options(state: &State, spec: &DataSpec) -> [(&'static str, Option<String>); 15] {
    fn list(values: &[impl ToString]) -> Option<String> {
        (!values.is_empty()).then(|| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
    }
    let DataSpec { columns, pictures, split, .. } = spec;
    let draw = Some(spec.draw()).filter(|&draw| spec.is_generated() && draw != state.settings.seed);
    [
        ("features", pictures.features.filter(|&kind| kind != Features::Pixels).map(|kind| kind.to_string())),
        ("size", pictures.size.map(|size| size.to_string())),
        ("scale", spec.scale.map(|scale| scale.to_string())),
        ("ignore", list(&columns.ignore)),
        ("use", list(&columns.keep)),
        ("categorical", list(&columns.categorical)),
        ("inputs", list(&columns.derived)),
        ("test", spec.test.as_ref().map(perceptui::read::Source::title)),
        ("test-share", split.test_share.map(exact)),
        ("group", split.group.column().map(String::from)),
        ("time", split.time.column().map(String::from)),
        ("per-class", split.per_class.map(|most| most.to_string())),
        ("noise", spec.generated.noise.filter(|&noise| noise > 0.0).map(exact)),
        ("draw", draw.map(|draw| draw.to_string())),
        ("corrections", Some(spec.corrections.len().to_string())),
    ]
}

pub struct Differences {
    runs: Vec<Described>,
    /// The model if it differs, the rate, and whatever tells two runs of one model apart.
    pub main: Vec<&'static str>,
    /// What differs only from one model to another, as their defaults do.
    pub minor: Vec<&'static str>,
}

impl Differences {
    pub fn of<'a>(runs: impl IntoIterator<Item = (&'a State, &'a DataSpec)>) -> Self {
        let runs: Vec<Described> = runs.into_iter().map(|(state, spec)| describe_run(state, spec)).collect();
        let differs = |name: &str, model: Option<&String>| {
            let among = runs.iter().filter(|run| model.is_none_or(|model| run["model"] == *model));
            let mut values = among.filter_map(|run| run.get(name));
            values.next().is_some_and(|first| values.any(|other| other != first))
        };
        let models: IndexSet<&String> = runs.iter().map(|run| &run["model"]).collect();
        let names: IndexSet<&str> =
            ["model", "lr"].into_iter().chain(runs.iter().flat_map(|run| run.keys().copied())).collect();
        let (main, minor) =
            names.into_iter().filter(|&name| name == "lr" || differs(name, None)).partition(|&name| {
                ["model", "lr"].contains(&name) || models.iter().any(|model| differs(name, Some(model)))
            });
        Self { runs, main, minor }
    }

    /// Of the run at this place, unless its model has no such setting.
    pub fn value(&self, run: usize, name: &str) -> Option<&str> {
        self.runs[run].get(name).map(String::as_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.main.iter().chain(&self.minor).copied()
    }

    /// Each of `names` that the run has set, with its value: `lr 0.1`. What fewest runs share comes first.
    pub fn phrases<'a>(&self, run: usize, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let set = |name| Some((name, self.value(run, name).filter(|&value| value != UNSET)?));
        let mut all: Vec<_> = names.filter_map(set).collect();
        // A few runs are enough to tell, and a list may have thousands.
        let near = run.saturating_sub(20)..self.runs.len().min(run + 20);
        all.sort_by_cached_key(|&(name, value)| {
            near.clone().filter(|&other| self.value(other, name) == Some(value)).count()
        });
        all.into_iter().map(|(name, value)| format!("{name} {value}")).collect()
    }
}

/// `phrases` with commas between, in lines of `width`. An ellipsis stands for what needs more than `most` lines.
pub fn phrase_lines(mut phrases: &[String], width: usize, most: usize) -> Vec<String> {
    let mut lines = Vec::new();
    while !phrases.is_empty() && lines.len() < most {
        let line = |count: usize| match () {
            () if count == phrases.len() => phrases.join(", "),
            () if lines.len() + 1 < most => phrases[..count].join(", ") + ",",
            () => phrases[..count].join(", ") + ", …",
        };
        let count = (1..=phrases.len()).rev().find(|&count| line(count).width() <= width).unwrap_or(1);
        lines.push(line(count));
        phrases = &phrases[count..];
    }
    lines
}
