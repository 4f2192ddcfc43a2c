//! The groups of flags that commands share, and the core's settings that they become.

use std::fmt::Display;
use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use perceptui::data::picture::{Features, Resample};
use perceptui::data::table::{Decimal, Derived, Dialect};
use perceptui::data::{DataSpec, Scale, Source};
use perceptui::model::{Activation, Init, ModelKind};
use perceptui::store::{Model, corrections};
use perceptui::train::{BatchSize, Change, Hidden, Optimizer, Overrides};
use strum::VariantArray;

use crate::tui::{self, Images};

/// Parses one of an enum's names, and lets the help and the completions list them.
pub fn one_of<T: VariantArray + Display + Copy + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let find = |name: String| {
        T::VARIANTS.iter().copied().find(|each| each.to_string() == name).expect("it was listed")
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(ToString::to_string)).map(find)
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\n\r".contains(&byte) => Ok(byte),
        _ => Err("give one character, or tab or space"),
    }
}

/// What any command may need in order to read its input.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct ReadFlags {
    /// What separates a table's cells: a character, tab or space
    #[arg(long, value_name = "CHAR", value_parser = separator, hide_short_help = true)]
    separator: Option<u8>,
    /// Whether a table's first row names its columns
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new())]
    #[arg(hide_possible_values = true, hide_short_help = true)]
    header: Option<bool>,
    /// A table's decimal mark
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>(), hide_short_help = true)]
    decimal: Option<Decimal>,
    /// The pretrained network's weights, instead of downloading them
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub weights: Option<PathBuf>,
}

impl ReadFlags {
    pub fn dialect(&self) -> Dialect {
        Dialect { separator: self.separator, header: self.header, decimal: self.decimal }
    }

    pub fn spec(&self, data: &std::path::Path) -> Result<DataSpec> {
        Ok(DataSpec {
            dialect: self.dialect(),
            weights: self.weights.clone(),
            ..DataSpec::of(Source::named(data)?)
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// A built-in name, a folder, a CSV file, or - for stdin
    #[arg(help_heading = None)]
    data: PathBuf,
    /// The column to predict, by name or number
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Test on this, instead of holding samples out
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The share to hold out [default: 0.2]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true, conflicts_with = "test")]
    test_share: Option<f64>,
    /// Train on at most this many of each class
    #[arg(long, value_name = "N")]
    per_class: Option<usize>,
    /// Resize pictures to N×N [default: 64 at most]
    #[arg(long, value_name = "N")]
    size: Option<u32>,
    /// pixels, or mobilenet: far better on photos
    #[arg(long, value_name = "KIND", value_parser = one_of::<Features>(), hide_possible_values = true)]
    features: Option<Features>,
    /// How to resize pictures
    #[arg(long, value_name = "HOW", value_parser = one_of::<Resample>(), hide_short_help = true)]
    resample: Option<Resample>,
    /// How to scale the inputs
    #[arg(long, value_name = "HOW", value_parser = one_of::<Scale>(), hide_short_help = true)]
    scale: Option<Scale>,
    /// Leave these columns out
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Keep these columns, though they look like ids or free text
    #[arg(long = "use", value_name = "COLUMN,...", value_delimiter = ',', hide_short_help = true)]
    keep: Vec<String>,
    /// Read these columns as categories
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', hide_short_help = true)]
    categorical: Vec<String>,
    /// Keep samples that share this column's value, or a folder, on one side of the split
    #[arg(long, value_name = "COLUMN|folder", hide_short_help = true)]
    group: Option<String>,
    /// Further inputs made from a table's two
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = one_of::<Derived>())]
    #[arg(hide_short_help = true)]
    inputs: Vec<Derived>,
    /// How far generated points stray, from 0 to 1
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true, hide_short_help = true)]
    noise: Option<f64>,
    /// Draw generated data from this seed instead of --seed
    #[arg(long, value_name = "N", hide_short_help = true)]
    draw: Option<u64>,
    /// Ignore the label corrections made in Review
    #[arg(long, hide_short_help = true)]
    no_corrections: bool,
    #[command(flatten)]
    read: ReadFlags,
}

impl DataFlags {
    pub fn spec(&self, seed: u64) -> Result<DataSpec> {
        let spec = DataSpec {
            test: self.test.as_deref().map(Source::named).transpose()?,
            test_share: self.test_share,
            per_class: self.per_class,
            group: self.group.clone(),
            seed,
            scale: self.scale,
            label: self.label.clone(),
            ignore: self.ignore.clone(),
            keep: self.keep.clone(),
            categorical: self.categorical.clone(),
            derived: self.inputs.clone(),
            size: self.size,
            resample: self.resample,
            features: self.features,
            noise: self.noise,
            draw: self.draw,
            ignores_corrections: self.no_corrections,
            ..self.read.spec(&self.data)?
        };
        spec.check()?;
        Ok(corrections::attach(spec)?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingFlags {
    /// perceptron, logistic or mlp
    #[arg(long, value_parser = one_of::<ModelKind>(), hide_possible_values = true)]
    model: Option<ModelKind>,
    /// An mlp's hidden layers, such as 128,64
    #[arg(long, value_name = "SIZES")]
    hidden: Option<Hidden>,
    /// An mlp's activation
    #[arg(long, value_name = "NAME", value_parser = one_of::<Activation>(), hide_short_help = true)]
    activation: Option<Activation>,
    /// sgd, momentum or adam
    #[arg(long, value_name = "NAME", value_parser = one_of::<Optimizer>(), hide_possible_values = true)]
    optimizer: Option<Optimizer>,
    /// Samples for each update
    #[arg(long, value_name = "N|full")]
    batch: Option<BatchSize>,
    /// Adds this times each weight to its gradient
    #[arg(long, value_name = "STRENGTH", allow_hyphen_values = true, hide_short_help = true)]
    l2: Option<f64>,
    /// Passes over the training set
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    iterations: Option<u64>,
    /// The first weights
    #[arg(long, value_name = "HOW", value_parser = one_of::<Init>(), hide_short_help = true)]
    init: Option<Init>,
    /// Take the samples in order
    #[arg(long, hide_short_help = true)]
    no_shuffle: bool,
    /// Decides split, weights and order [default: 0]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub seed: u64,
    /// Let rare classes count as much as common ones
    #[arg(long)]
    balance: bool,
    /// Change lr or l2 on the way, such as 12:lr=0.2; may be repeated
    #[arg(long, value_name = "AT:SETTING=VALUE", hide_short_help = true)]
    pub change: Vec<Change>,
}

impl TrainingFlags {
    pub fn overrides(&self, rate: Option<f64>) -> Result<Overrides> {
        let overrides = Overrides {
            model: self.model,
            hidden: self.hidden.clone(),
            activation: self.activation,
            optimizer: self.optimizer,
            batch: self.batch,
            l2: self.l2,
            rate,
            iterations: self.iterations,
            init: self.init,
            shuffle: self.no_shuffle.then_some(false),
            seed: self.seed,
            balance: self.balance,
        };
        overrides.check()?;
        Ok(overrides)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Write the model here when training finishes
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Plain text instead of the dashboard
    #[arg(long)]
    pub headless: bool,
    /// One JSON object a line instead of the dashboard
    #[arg(long)]
    pub json: bool,
    /// Report iteration 1 and every Nth after it [default: about ten reports]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), hide_short_help = true)]
    pub report_every: Option<u64>,
    /// Do not keep the run for `perceptui resume`
    #[arg(long, hide_short_help = true)]
    pub no_save: bool,
}

impl OutputFlags {
    pub fn check(&self) -> Result<()> {
        Ok(self.out.as_deref().map_or(Ok(()), Model::check_destination)?)
    }

    pub fn wants_screen(&self) -> bool {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        !self.headless && !self.json && !is_dumb && std::io::stdout().is_terminal() && tui::has_keyboard()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Terminal")]
pub struct TerminalFlags {
    /// How to draw pictures
    #[arg(long, value_name = "HOW", value_parser = one_of::<Images>(), default_value = "auto")]
    #[arg(hide_short_help = true)]
    images: Images,
    /// Open the dashboard paused
    #[arg(long, hide_short_help = true)]
    paused: bool,
    /// Draw with ASCII alone, for fonts with no braille
    #[arg(long, hide_short_help = true)]
    ascii: bool,
    /// The most frames a second
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=240))]
    #[arg(default_value_t = 30, hide_short_help = true)]
    fps: u32,
}

impl TerminalFlags {
    pub fn options(&self, output: &OutputFlags) -> tui::Options {
        let &Self { images, paused, ascii, fps } = self;
        tui::Options {
            images,
            paused,
            ascii,
            fps,
            threads: rayon::current_num_threads(),
            saves: !output.no_save,
        }
    }
}
