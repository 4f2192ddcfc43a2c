//! Arguments into checked settings, one file a command, and errors into exit codes.

mod args;
mod datasets;
mod detach;
mod eval;
mod explain;
mod export;
mod flags;
mod headless;
mod json;
mod model;
mod output;
mod predict;
mod repeat;
mod report;
mod review;
mod runs;
mod summary;
mod sweep;
mod train;
mod training_flags;
mod watch;

use std::io::Write;

use std::process::ExitCode;

use self::args::{Cli, Command};
use crate::wording;
use anyhow::Result;
use clap::FromArgMatches;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use perceptui::Error;

pub fn main() -> ExitCode {
    let Err(error) = parse().and_then(run) else { return ExitCode::SUCCESS };
    if output::is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    let known = error.downcast_ref::<Error>();
    output::note(format!("perceptui: {}", known.map_or_else(|| format!("{error:#}"), wording::error)));
    ExitCode::from(if known.is_some_and(Error::is_bad_input) { 2 } else { 1 })
}

fn parse() -> Result<Cli> {
    let matches = args::command().try_get_matches().map_err(|error| match error.kind() {
        // A bad value needs one line, not the usage.
        ErrorKind::ValueValidation | ErrorKind::InvalidValue => {
            let text = error.to_string();
            let lines: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            Error::Input(lines.join(" ").trim_start_matches("error: ").to_owned())
        }
        _ => error.exit(),
    })?;
    let is_typed = |flag: &&clap::Arg| {
        !flag.is_global_set()
            && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let demo = args::command();
    let demo_flag = demo.get_arguments().find(is_typed).and_then(clap::Arg::get_long);
    if let Some((flag, command)) = demo_flag.zip(matches.subcommand_name()) {
        return Err(Error::Input(format!(
            "before a command, --{flag} would do nothing; put it after `{command}`"
        ))
        .into());
    }
    Ok(Cli::from_arg_matches(&matches)?)
}

fn run(cli: Cli) -> Result<()> {
    crate::signals::survive_file_size_limit();
    // The standard library's count respects CPU affinity and cgroup quotas.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(cores, usize::from)).build_global()?;
    match cli.command {
        None => train::demo(&cli.terminal, &cli.output, cli.seed.unwrap_or(0)),
        Some(Command::Train(args)) => train::train(&args),
        Some(Command::Resume(args)) => train::resume(&args),
        Some(Command::Sweep(args)) => sweep::run(&args),
        Some(Command::Eval(args)) => eval::run(&args),
        Some(Command::Predict(args)) => predict::run(&args),
        Some(Command::Explain(args)) => explain::run(&args),
        Some(Command::Review(args)) => review::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Datasets { action }) => datasets::run(action),
        Some(Command::Runs(args)) => runs::run(args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), "perceptui", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}
