//! The commands.

use std::path::PathBuf;

use clap::{ArgAction, Args, CommandFactory, Parser, Subcommand};
use perceptui::pipeline::Selection;
use perceptui::read::Builtin;

use super::flags::{DataFlags, OutputFlags, ReadFlags, TerminalFlags, one_of};
use super::training_flags::TrainingFlags;

const EXAMPLES: &str = "\
Examples:
  perceptui                                        the demo
  perceptui train photos/ --out model.safetensors  one subfolder per class
  perceptui predict model.safetensors new/*.jpg";

const TRAIN_EXAMPLES: &str = "\
Examples:
  perceptui train photos/ --out model.safetensors
  perceptui train table.csv --label species --json";

/// Train a model in the terminal, watch it learn, and see what it got wrong
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
#[command(disable_help_flag = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The seed that generates the demo's birds
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub seed: Option<u64>,
    /// Threads to use [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    #[arg(hide_short_help = true)]
    pub threads: Option<u16>,
    /// Print help
    #[arg(short, long, global = true, action = ArgAction::HelpShort, hide_short_help = true)]
    help: Option<bool>,
    /// Print help for every flag
    #[arg(long, global = true, action = ArgAction::HelpLong, hide_short_help = true)]
    help_all: Option<bool>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub terminal: TerminalFlags,
}

/// The whole interface. Each short help ends by naming the flags that it leaves out.
pub fn command() -> clap::Command {
    let name_the_rest = |command: clap::Command| {
        let rest = command.get_arguments().filter(|each| each.is_hide_short_help_set());
        let rest: Vec<&str> = rest
            .filter_map(clap::Arg::get_long)
            .filter(|name| !["help", "help-all", "threads"].contains(name))
            .collect();
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let more = format!(
            "More, in --help-all: --{}\n\n{examples}",
            [&rest[..], &["threads"]].concat().join(" --")
        );
        command.after_help(more).after_long_help(examples)
    };
    let demo = ["out", "headless", "json"]
        .into_iter()
        .fold(Cli::command(), |demo, name| demo.mut_arg(name, |flag| flag.hide_short_help(true)));
    name_the_rest(demo).mut_subcommands(name_the_rest)
}

#[derive(Subcommand)]
pub enum Command {
    /// Train on a table, a folder of pictures or a built-in data set
    #[command(after_help = TRAIN_EXAMPLES)]
    Train(Box<Train>),
    /// Score a model on labelled data
    #[command(after_help = "Example:\n  perceptui eval model.safetensors photos/")]
    Eval(Eval),
    /// Write predictions for pictures or rows, as CSV on stdout
    #[command(
        after_help = "Examples:\n  perceptui predict model.safetensors new/ extra.jpg\n  perceptui predict model.safetensors rows.csv --keep id"
    )]
    Predict(Predict),
    /// Say which columns of a table matter, or why one row got its prediction
    #[command(
        after_help = "Examples:\n  perceptui explain model.safetensors table.csv\n  perceptui explain model.safetensors table.csv --row 17"
    )]
    Explain(Explain),
    /// Look through a model's predictions, and fix or give labels
    #[command(after_help = "Example:\n  perceptui review model.safetensors unsorted/ --out labels.csv")]
    Review(Review),
    /// Write a model as one ONNX file, to run without perceptui
    #[command(after_help = "Example:\n  perceptui export model.safetensors model.onnx")]
    Export(Export),
    /// Continue a saved run, by default the newest
    #[command(after_help = "Example:\n  perceptui resume photos-3 --iterations 200")]
    Resume(Resume),
    /// Try several settings, and keep the best by validation score
    #[command(after_help = "Example:\n  perceptui sweep table.csv --lr 0.001,0.01 --dropout 0,0.2")]
    Sweep(Box<Sweep>),
    Runs(super::runs::Args),
    /// List the built-in data sets, or download one
    #[command(after_help = "Example:\n  perceptui datasets fetch mnist")]
    Datasets {
        #[command(subcommand)]
        action: Option<DatasetsAction>,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(perceptui completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Subcommand)]
pub enum DatasetsAction {
    /// Download a data set into the cache
    Fetch {
        #[arg(value_parser = one_of::<Builtin>())]
        name: Builtin,
    },
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub data: DataFlags,
    #[command(flatten)]
    pub training: TrainingFlags<false>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub terminal: TerminalFlags,
}

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    pub data: DataFlags,
    #[command(flatten)]
    pub training: TrainingFlags<true>,
    /// How long to search when no values are listed [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Training")]
    pub seconds: Option<u32>,
    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(Args)]
pub struct Resume {
    /// A name from `perceptui runs` [default: the newest]
    pub run: Option<String>,
    /// Train until this iteration
    #[arg(long, value_name = "N")]
    pub iterations: Option<u64>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub terminal: TerminalFlags,
}

/// A model and the data to try it on.
#[derive(Args)]
pub struct ModelAndData {
    /// A model file, or the name of a saved run
    pub model: PathBuf,
    /// A built-in name, a folder or a table
    pub data: PathBuf,
    /// Which samples to use [default: those not trained on]
    #[arg(long, value_name = "PART", value_parser = one_of::<Selection>())]
    pub split: Option<Selection>,
    /// The label column, if it has been renamed since training
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    #[command(flatten)]
    pub read: ReadFlags,
}

/// For a model of two classes.
#[derive(Args)]
pub struct ThresholdFlags {
    /// Predict the positive class at this probability or more
    #[arg(long, value_name = "P", value_parser = probability)]
    pub threshold: Option<f64>,
    /// Which of two classes is positive [default: the rarer]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    pub positive: Option<String>,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("give a probability from 0 to 1, such as 0.8")
}

#[derive(Args)]
pub struct Explain {
    /// Explain the prediction for the row on this line of the file
    #[arg(long, value_name = "LINE", conflicts_with = "split")]
    pub row: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub inputs: ModelAndData,
}

#[derive(Args)]
pub struct Eval {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also write an HTML report with scores, charts and the worst mistakes
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub threshold: ThresholdFlags,
    #[command(flatten)]
    pub inputs: ModelAndData,
}

#[derive(Args)]
pub struct Review {
    /// Where to save the labels you give to unlabelled pictures [default: DATA-labels.csv]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub inputs: ModelAndData,
    #[command(flatten)]
    pub terminal: TerminalFlags,
}

#[derive(Args)]
pub struct Predict {
    /// A model file, or the name of a saved run
    pub model: PathBuf,
    /// Pictures, folders or tables; - for a table on stdin
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Copy these columns of a table to the output
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    pub keep: Vec<String>,
    /// Add a column for the probability of each class
    #[arg(long)]
    pub probabilities: bool,
    /// Give no prediction below this probability, or for unfamiliar pictures
    #[arg(long, value_name = "P", value_parser = probability)]
    pub min_probability: Option<f64>,
    /// Copy each picture into a subfolder for its predicted class
    #[arg(long, value_name = "FOLDER")]
    pub copy_to: Option<PathBuf>,
    /// Predict only for this part of the model's original data
    #[arg(long, value_name = "PART", value_parser = one_of::<Selection>())]
    pub split: Option<Selection>,
    #[command(flatten)]
    pub threshold: ThresholdFlags,
    #[command(flatten)]
    pub read: ReadFlags,
}

#[derive(Args)]
pub struct Export {
    /// A model file, or the name of a saved run
    pub model: PathBuf,
    /// The file to write
    #[arg(value_name = "FILE.onnx")]
    pub file: PathBuf,
    /// Read the pretrained network from this file instead of downloading it
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub weights: Option<PathBuf>,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_reference_lists_exactly_the_commands_and_flags() {
        let reference = include_str!("../../docs/commands.md");
        let mut command = command();
        command.build();
        let all = command.get_subcommands().chain([&command]);
        let flags: BTreeSet<&str> =
            all.flat_map(clap::Command::get_arguments).filter_map(clap::Arg::get_long).collect();
        let listed =
            reference.lines().filter_map(|line| line.strip_prefix("| `--")?.split([' ', '`']).next());
        assert_eq!(listed.collect::<BTreeSet<_>>(), flags);
        for name in command.get_subcommands().map(clap::Command::get_name) {
            assert!(reference.contains(&format!("| `perceptui {name}")), "{name} is missing");
        }
    }

    #[test]
    fn each_help_fits_a_screen_and_has_an_example() {
        let mut command = command().term_width(80);
        command.build();
        for mut command in command.get_subcommands().chain([&command]).cloned() {
            let help = command.render_help().to_string();
            assert!(help.lines().count() <= 40 && help.contains("Example"), "{help}");
        }
    }
}
