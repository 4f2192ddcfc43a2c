//! Each training setting, described once. The flags, the form, the Runs view and the repeat command all
//! come from this table.

use std::fmt::Display;
use std::str::FromStr;

use perceptui::model::{Activation, Init};
use perceptui::text::exact;
use perceptui::train::{ModelKind, Optimizer, Overrides, Schedule, Settings};
use strum::VariantArray;

/// The values that a setting takes, and that the form's arrow keys go through.
#[derive(Clone, Copy)]
pub enum Values {
    OneOf(fn() -> Vec<String>),
    /// These are only suggestions.
    SuchAs(&'static [&'static str]),
    /// The keys go 1, 2, 5, 10 and so on.
    Ladder,
    Count,
    /// A flag with no value, and `yes` or `no` in the form.
    Switch,
}

/// How `sweep` takes several values of a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum Swept {
    No,
    List,
    /// Its values have commas of their own.
    Repeated,
}

pub struct Setting {
    pub flag: &'static str,
    /// Its name in the form, which leaves out a setting without one.
    pub label: &'static str,
    pub value_name: &'static str,
    pub help: &'static str,
    /// Whether the short help lists it.
    pub is_common: bool,
    pub values: Values,
    pub swept: Swept,
    get: fn(&Overrides) -> Option<String>,
    set: fn(&mut Overrides, &str) -> Result<(), String>,
}

impl Setting {
    /// The error says what is wanted in place of `text`.
    pub fn set(&self, overrides: &mut Overrides, text: &str) -> Result<(), String> {
        let mut alone = Overrides::default();
        (self.set)(&mut alone, text.trim())?;
        alone.check().map_err(|cause| cause.to_string())?;
        (self.set)(overrides, text.trim())
    }
}

/// Each setting that the model has, with its value.
pub fn describe(settings: &Settings) -> Vec<(&'static Setting, String)> {
    let overrides = Overrides::from(settings);
    SETTINGS.iter().filter_map(|setting| Some((setting, (setting.get)(&overrides)?))).collect()
}

pub fn names<T: VariantArray + Display>() -> Vec<String> {
    T::VARIANTS.iter().map(ToString::to_string).collect()
}

fn models() -> Vec<String> {
    ["auto".to_owned()].into_iter().chain(names::<ModelKind>()).collect()
}

fn shown(value: Option<impl Display>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn yes_or_no(is_on: bool) -> String {
    if is_on { "yes" } else { "no" }.into()
}

fn put<T: FromStr<Err: Display>>(place: &mut Option<T>, text: &str) -> Result<(), String> {
    text.parse().map(|value| *place = Some(value)).map_err(|cause| cause.to_string())
}

fn put_name<T: FromStr + VariantArray + Display>(place: &mut Option<T>, text: &str) -> Result<(), String> {
    text.parse()
        .map(|value| *place = Some(value))
        .map_err(|_| format!("give one of {}", names::<T>().join(", ")))
}

fn put_number(place: &mut Option<f64>, text: &str) -> Result<(), String> {
    put(place, text).map_err(|_| "give a number, such as 0.1".into())
}

fn whole<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| "give a whole number, such as 10".into())
}

fn switch(text: &str) -> Result<bool, String> {
    perceptui::text::truth(text).ok_or("give yes or no".into())
}

/// What most settings have in common.
const RARE: Setting = Setting {
    flag: "",
    label: "",
    value_name: "N",
    help: "",
    is_common: false,
    values: Values::Count,
    swept: Swept::No,
    get: |_| None,
    set: |_, _| Ok(()),
};

pub static SETTINGS: [Setting; 23] = [
    Setting {
        flag: "model",
        label: "model",
        value_name: "MODEL",
        help: "auto, perceptron, logistic, mlp, cnn or linear",
        is_common: true,
        values: Values::OneOf(models),
        get: |all| shown(all.model),
        set: |all, text| {
            (all.auto, all.model) = (text == "auto", None);
            if all.auto { Ok(()) } else { put_name(&mut all.model, text) }
        },
        ..RARE
    },
    Setting {
        flag: "conv",
        label: "filters",
        value_name: "FILTERS",
        help: "The filters in each layer of a cnn, such as 16,32; each layer halves the picture's sides",
        values: Values::SuchAs(&["8", "16", "16,32", "32,64", "16,32,64", "32,64,128"]),
        get: |all| shown(all.conv.as_ref()),
        set: |all, text| put(&mut all.conv, text),
        ..RARE
    },
    Setting {
        flag: "augment",
        label: "augment",
        value_name: "HOW",
        help: "Vary a cnn's training pictures at random: flip, shift, flip,shift or none",
        values: Values::SuchAs(&["none", "flip", "shift", "flip,shift"]),
        get: |all| shown(all.augment),
        set: |all, text| put(&mut all.augment, text),
        ..RARE
    },
    Setting {
        flag: "hidden",
        label: "hidden layers",
        value_name: "SIZES",
        help: "The units in each hidden layer, such as 128,64",
        is_common: true,
        values: Values::SuchAs(&["4", "8", "8,8", "24,24", "32", "128", "128,64", "128,128"]),
        swept: Swept::Repeated,
        get: |all| shown(all.hidden.as_ref()),
        set: |all, text| put(&mut all.hidden, text),
    },
    Setting {
        flag: "activation",
        label: "activation",
        value_name: "NAME",
        help: "The hidden layers' activation function",
        values: Values::OneOf(names::<Activation>),
        get: |all| shown(all.activation),
        set: |all, text| put_name(&mut all.activation, text),
        ..RARE
    },
    Setting {
        flag: "optimizer",
        label: "optimiser",
        value_name: "NAME",
        help: "The optimiser, which turns gradients into weight updates",
        values: Values::OneOf(names::<Optimizer>),
        get: |all| shown(all.optimizer),
        set: |all, text| put_name(&mut all.optimizer, text),
        ..RARE
    },
    Setting {
        flag: "batch",
        label: "batch",
        value_name: "N|full",
        help: "The batch size: samples per update",
        values: Values::SuchAs(&["1", "8", "20", "32", "128", "512", "full"]),
        swept: Swept::List,
        get: |all| shown(all.batch),
        set: |all, text| put(&mut all.batch, text),
        ..RARE
    },
    Setting {
        flag: "l2",
        label: "L2",
        value_name: "STRENGTH",
        help: "L2 regularisation: adds this times each weight to its gradient",
        values: Values::SuchAs(&["0", "0.0001", "0.001", "0.01", "0.1"]),
        swept: Swept::List,
        get: |all| all.l2.map(exact),
        set: |all, text| put_number(&mut all.l2, text),
        ..RARE
    },
    Setting {
        flag: "lr",
        label: "rate",
        value_name: "RATE",
        help: "The learning rate",
        is_common: true,
        values: Values::Ladder,
        swept: Swept::List,
        get: |all| all.rate.map(exact),
        set: |all, text| put_number(&mut all.rate, text),
    },
    Setting {
        flag: "iterations",
        label: "iterations",
        help: "Epochs: passes over the training set",
        is_common: true,
        values: Values::Ladder,
        get: |all| shown(all.iterations),
        set: |all, text| whole(text).map(|count| all.iterations = Some(count)),
        ..RARE
    },
    Setting {
        flag: "schedule",
        label: "schedule",
        value_name: "HOW",
        help: "The learning rate schedule; linear warms up briefly, then falls to 0",
        values: Values::OneOf(names::<Schedule>),
        get: |all| shown(all.schedule),
        set: |all, text| put_name(&mut all.schedule, text),
        ..RARE
    },
    Setting {
        flag: "dropout",
        label: "dropout",
        value_name: "SHARE",
        help: "The share of hidden units dropped at random for each training sample",
        values: Values::SuchAs(&["0", "0.05", "0.1", "0.2", "0.5"]),
        swept: Swept::List,
        get: |all| all.dropout.map(exact),
        set: |all, text| put_number(&mut all.dropout, text),
        ..RARE
    },
    Setting {
        flag: "weight-decay",
        label: "weight decay",
        value_name: "STRENGTH",
        help: "Decoupled weight decay: each update shrinks the weights by this times the rate",
        values: Values::SuchAs(&["0", "0.02", "0.1", "0.2", "0.5", "1"]),
        swept: Swept::List,
        get: |all| all.weight_decay.map(exact),
        set: |all, text| put_number(&mut all.weight_decay, text),
        ..RARE
    },
    Setting {
        flag: "bins",
        label: "bins",
        help: "Encode each numeric column as this many bins, with extra cuts where the label changes sharply",
        values: Values::SuchAs(&["0", "4", "8", "16", "32"]),
        get: |all| shown(all.bins),
        set: |all, text| whole(text).map(|count| all.bins = Some(count)),
        ..RARE
    },
    Setting {
        flag: "average",
        label: "average over",
        value_name: "ITERATIONS",
        help: "Keep a moving average of the weights over about this many iterations",
        values: Values::SuchAs(&["0", "0.2", "1", "2", "5"]),
        get: |all| all.average.map(exact),
        set: |all, text| put_number(&mut all.average, text),
        ..RARE
    },
    Setting {
        flag: "ensemble",
        label: "ensemble",
        help: "Train this many networks, each with its own validation set, and average them",
        values: Values::SuchAs(&["1", "2", "4", "8"]),
        get: |all| shown(all.ensemble),
        set: |all, text| whole(text).map(|count| all.ensemble = Some(count)),
        ..RARE
    },
    Setting {
        flag: "validation-share",
        label: "validation share",
        value_name: "SHARE",
        help: "The share of the training set held out to choose the best iteration",
        values: Values::SuchAs(&["0", "0.1", "0.2"]),
        get: |all| all.validation_share.map(exact),
        set: |all, text| put_number(&mut all.validation_share, text),
        ..RARE
    },
    Setting {
        flag: "patience",
        label: "patience",
        help: "Stop after this many iterations with no better validation score; 0 never stops early",
        values: Values::SuchAs(&["0", "5", "12", "30"]),
        get: |all| shown(all.patience),
        set: |all, text| whole(text).map(|count| all.patience = Some(count)),
        ..RARE
    },
    Setting {
        flag: "threshold",
        value_name: "P",
        help: "With two classes, predict the rarer one at this probability or more",
        values: Values::SuchAs(&["0.1", "0.2", "0.5"]),
        get: |all| all.threshold.map(exact),
        set: |all, text| put_number(&mut all.threshold, text),
        ..RARE
    },
    Setting {
        flag: "init",
        value_name: "HOW",
        help: "How to initialise the weights",
        values: Values::OneOf(names::<Init>),
        get: |all| shown(all.init),
        set: |all, text| put_name(&mut all.init, text),
        ..RARE
    },
    Setting {
        flag: "no-shuffle",
        help: "Train on the samples in order, without shuffling",
        values: Values::Switch,
        get: |all| all.shuffle.map(|shuffle| yes_or_no(!shuffle)),
        set: |all, text| switch(text).map(|is_on| all.shuffle = Some(!is_on)),
        ..RARE
    },
    Setting {
        flag: "seed",
        label: "seed",
        help: "Seeds the split, the initial weights and the shuffling",
        is_common: true,
        get: |all| shown(Some(all.seed)),
        set: |all, text| whole(text).map(|seed| all.seed = seed),
        ..RARE
    },
    Setting {
        flag: "balance",
        label: "balance classes",
        help: "Let rare classes count as much as common ones",
        is_common: true,
        values: Values::Switch,
        get: |all| Some(yes_or_no(all.balance)),
        set: |all, text| switch(text).map(|is_on| all.balance = is_on),
        ..RARE
    },
];
