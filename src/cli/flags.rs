//! The groups of flags that commands share, and the core's settings that they become.

use std::fmt::Display;
use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use perceptui::dataset::{Auto, ColumnOverrides, DataSpec, Generated, PictureOverrides, SplitOptions};
use perceptui::read::Source;
use perceptui::read::picture::Resample;
use perceptui::read::table::{DateOrder, Decimal, Dialect};
use perceptui::schema::{Derived, Features, Scale, Task};
use perceptui::store::{ModelFile, corrections};
use perceptui::train::{ModelKind, Overrides};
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

fn column_or_none(name: Option<&String>) -> Auto {
    match name {
        None => Auto::Detect,
        Some(name) if name == "none" => Auto::Off,
        Some(name) => Auto::Column(name.clone()),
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
    /// Which comes first in a date such as 01/02/2024
    #[arg(long, value_name = "PART", value_parser = one_of::<DateOrder>(), hide_short_help = true)]
    date_order: Option<DateOrder>,
    /// A table's text encoding, such as windows-1252 or euc-kr
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    encoding: Option<String>,
    /// The sheet of a workbook [default: the first with a table]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    sheet: Option<String>,
    /// Skip this many lines at the top of a table
    #[arg(long, value_name = "N", hide_short_help = true)]
    skip_rows: Option<u64>,
    /// The columns' names, for a table with no header
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', hide_short_help = true)]
    names: Vec<String>,
    /// Names for the numbered classes of IDX files, starting at 0
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', hide_short_help = true)]
    classes: Vec<String>,
    /// Read the pretrained network from this file instead of downloading it
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    weights: Option<PathBuf>,
}

impl ReadFlags {
    pub fn spec(&self, source: Source) -> DataSpec {
        let dialect = Dialect {
            separator: self.separator,
            header: self.header,
            decimal: self.decimal,
            date_order: self.date_order,
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            skip_rows: self.skip_rows,
            names: self.names.clone(),
        };
        let pictures = PictureOverrides {
            weights: self.weights.clone(),
            classes: self.classes.clone(),
            ..PictureOverrides::default()
        };
        DataSpec { dialect, pictures, ..DataSpec::of(source) }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// A built-in name, a folder, a table, or - for stdin
    #[arg(help_heading = None)]
    data: PathBuf,
    /// The column to predict, by name or number
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Whether the label is a class or an amount [default: from its values]
    #[arg(long, value_parser = one_of::<Task>(), hide_short_help = true)]
    task: Option<Task>,
    /// A separate test set, instead of a held-out share
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The share to hold out for testing [default: 0.2]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true, conflicts_with = "test")]
    test_share: Option<f64>,
    /// Train on at most this many samples of each class
    #[arg(long, value_name = "N", hide_short_help = true)]
    per_class: Option<usize>,
    /// Resize pictures to N×N [default: 64 at most]
    #[arg(long, value_name = "N", hide_short_help = true)]
    size: Option<u32>,
    /// For photos: pixels, mobilenet or dinov2 (most accurate, but slowest)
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
    /// Keep these columns even if they look like ids or names
    #[arg(long = "use", value_name = "COLUMN,...", value_delimiter = ',', hide_short_help = true)]
    keep: Vec<String>,
    /// Read these columns as categories
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', hide_short_help = true)]
    categorical: Vec<String>,
    /// Read these columns as free text
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', hide_short_help = true)]
    text: Vec<String>,
    /// Keep samples that share this column's value, or a folder, on one side of the split
    #[arg(long, value_name = "COLUMN|folder|none", hide_short_help = true)]
    group: Option<String>,
    /// Hold out the latest rows by this column
    #[arg(long, value_name = "COLUMN|none", hide_short_help = true)]
    time: Option<String>,
    /// For a table of two numeric columns, add inputs computed from them
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = one_of::<Derived>())]
    #[arg(hide_short_help = true)]
    inputs: Vec<Derived>,
    /// The noise added to generated points, from 0 to 1
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true, hide_short_help = true)]
    noise: Option<f64>,
    /// Generate built-in points from this seed instead of --seed
    #[arg(long, value_name = "N", hide_short_help = true)]
    draw: Option<u64>,
    /// Ignore the label corrections made in Review
    #[arg(long, hide_short_help = true)]
    no_corrections: bool,
    #[command(flatten)]
    read: ReadFlags,
}

impl DataFlags {
    pub fn spec(&self, overrides: &Overrides) -> Result<DataSpec> {
        let read = self.read.spec(Source::named(&self.data)?);
        let spec = DataSpec {
            test: self.test.as_deref().map(Source::named).transpose()?,
            columns: ColumnOverrides {
                label: self.label.clone(),
                task: self.task,
                likely_task: overrides.model.and_then(ModelKind::task),
                ignore: self.ignore.clone(),
                keep: self.keep.clone(),
                categorical: self.categorical.clone(),
                text: self.text.clone(),
                derived: self.inputs.clone(),
                verbatim: Vec::new(),
            },
            pictures: PictureOverrides {
                size: self.size,
                resample: self.resample,
                features: self.features,
                is_auto: overrides.is_auto() && !overrides.is_for_cnn(),
                ..read.pictures
            },
            generated: Generated { noise: self.noise, draw: self.draw },
            split: SplitOptions {
                test_share: self.test_share,
                per_class: self.per_class,
                group: column_or_none(self.group.as_ref()),
                time: column_or_none(self.time.as_ref()),
                seed: overrides.seed,
            },
            scale: self.scale,
            ignores_corrections: self.no_corrections,
            ..read
        };
        spec.check()?;
        Ok(corrections::attach(spec, corrections::path().ok().as_deref())?)
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Write the model here when training finishes
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Print plain text, with no dashboard
    #[arg(long)]
    pub headless: bool,
    /// Print one JSON object per line, with no dashboard
    #[arg(long)]
    pub json: bool,
    /// Report iteration 1 and every Nth after it [default: about ten reports]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), hide_short_help = true)]
    pub report_every: Option<u64>,
    /// Do not save the run for `perceptui resume`
    #[arg(long, hide_short_help = true)]
    pub no_save: bool,
}

impl OutputFlags {
    pub fn check(&self) -> Result<()> {
        Ok(self.out.as_deref().map_or(Ok(()), ModelFile::check_destination)?)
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
    /// The maximum frames per second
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
            corrections: corrections::path().ok(),
            runs: perceptui::store::runs::Runs::of_user().ok(),
        }
    }
}
