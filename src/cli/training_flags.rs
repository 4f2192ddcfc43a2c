//! The flags of the training settings, made from their table.

use clap::builder::{PossibleValuesParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use perceptui::train::{Change, Overrides};
use perceptui::{Error, Result};

use crate::settings::{SETTINGS, Setting, Swept, Values};

/// The most runs that the lists of one sweep may ask for.
const MOST_RUNS: usize = 1000;

/// In a sweep, some settings take several values.
pub struct TrainingFlags<const IS_SWEEP: bool> {
    given: Vec<(&'static Setting, Vec<String>)>,
    pub changes: Vec<Change>,
}

fn flag(setting: &'static Setting, is_sweep: bool) -> Arg {
    let flag =
        Arg::new(setting.flag).long(setting.flag).help(setting.help).hide_short_help(!setting.is_common);
    let checked = |text: &str| setting.set(&mut Overrides::default(), text).map(|()| text.to_owned());
    let flag = match setting.values {
        Values::Switch => return flag.action(ArgAction::Set).num_args(0).default_missing_value("yes"),
        Values::OneOf(names) => {
            flag.value_parser(PossibleValuesParser::new(names())).hide_possible_values(setting.is_common)
        }
        _ => flag.value_parser(ValueParser::new(checked)).allow_hyphen_values(true),
    };
    match setting.swept {
        Swept::List if is_sweep => flag.value_name("A,B,...").value_delimiter(',').action(ArgAction::Append),
        Swept::Repeated if is_sweep => flag.value_name(setting.value_name).action(ArgAction::Append),
        _ => flag.value_name(setting.value_name),
    }
}

impl<const IS_SWEEP: bool> Args for TrainingFlags<IS_SWEEP> {
    fn augment_args(command: Command) -> Command {
        let change = Arg::new("change")
            .long("change")
            .help("Change lr, l2 or iterations mid-run: 12:lr=0.2 acts at iteration 12; may be repeated")
            .value_name("AT:SETTING=VALUE")
            .value_parser(str::parse::<Change>)
            .action(ArgAction::Append)
            .hide_short_help(true);
        command
            .next_help_heading("Training")
            .args(SETTINGS.iter().map(|setting| flag(setting, IS_SWEEP)))
            .arg(change)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const IS_SWEEP: bool> FromArgMatches for TrainingFlags<IS_SWEEP> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values =
            |setting: &'static Setting| Some((setting, matches.get_many(setting.flag)?.cloned().collect()));
        let changes = matches.get_many("change").into_iter().flatten().copied().collect();
        Ok(Self { given: SETTINGS.iter().filter_map(values).collect(), changes })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl<const IS_SWEEP: bool> TrainingFlags<IS_SWEEP> {
    /// Every combination of the values, which outside a sweep is one.
    pub fn combinations(&self) -> Result<Vec<Overrides>> {
        let mut all = vec![Overrides::default()];
        for (setting, values) in &self.given {
            if all.len() * values.len() > MOST_RUNS {
                return Err(Error::Input(format!(
                    "the lists make more than {MOST_RUNS} runs; give fewer values"
                )));
            }
            let with = |(overrides, value): (&Overrides, &String)| {
                let mut overrides = overrides.clone();
                setting.set(&mut overrides, value).map(|()| overrides).map_err(Error::Input)
            };
            all = all
                .iter()
                .flat_map(|each| values.iter().map(move |value| (each, value)))
                .map(with)
                .collect::<Result<_>>()?;
        }
        all.iter().try_for_each(Overrides::check)?;
        Ok(all)
    }

    /// Whether any setting that a sweep can vary was given.
    pub fn names_a_list(&self) -> bool {
        self.given.iter().any(|(setting, _)| setting.swept != Swept::No)
    }
}
