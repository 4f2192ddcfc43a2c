//! `perceptui`, `train` and `resume`: start a run, and hand it to the screen or to plain output.

use std::io::{IsTerminal, stdin};

use anyhow::Result;
use perceptui::dataset::{DataSpec, Dataset};
use perceptui::progress::Progress;
use perceptui::read::{Builtin, Source};
use perceptui::session::{Run, SavedRun};
use perceptui::store::ModelFile;
use perceptui::train::{ModelKind, Overrides};
use perceptui::{Error, pipeline};

use super::flags::{OutputFlags, TerminalFlags};
use super::headless::{self, Clock};
use super::{args, output, report, watch};
use crate::tui::{self, RunRequest, Start};
use crate::wording;

pub fn load(spec: &DataSpec, overrides: &Overrides) -> perceptui::Result<Dataset> {
    let data = watch::before_training(|progress| pipeline::load(spec, progress))?;
    // The notes would only bury this refusal.
    overrides.check_convolutions(&data)?;
    output::notes(wording::notes(&data.notes));
    Ok(data)
}

pub fn demo(terminal: &TerminalFlags, output: &OutputFlags, seed: u64) -> Result<()> {
    output.check()?;
    let request = |builtin| {
        let mut spec = DataSpec::of(Source::Builtin(builtin));
        spec.split.seed = seed;
        let overrides = Overrides { model: Some(ModelKind::Logistic), seed, ..Overrides::default() };
        RunRequest { spec, overrides, is_demo: true, ..RunRequest::default() }
    };
    let birds = request(Builtin::Birds);
    let run = birds.start(pipeline::load(&birds.spec, &Progress::default())?, false)?;
    if !output.wants_screen() {
        return headless::run(run, output, Clock::start());
    }
    let birds = Start::Run { run: Box::new(run), out: output.out.clone() };
    screen(vec![birds, Start::Load(request(Builtin::Clothes))], terminal, output)
}

pub fn train(args: &args::Train) -> Result<()> {
    let (mut clock, output) = (Clock::start(), &args.output);
    let overrides = args.training.combinations()?.remove(0);
    let request = RunRequest {
        spec: args.data.spec(&overrides)?,
        overrides,
        changes: args.training.changes.clone(),
        out: output.out.clone(),
        is_demo: false,
    };
    output.check()?;
    let data = match load(&request.spec, &request.overrides) {
        Err(Error::NeedsLabel { candidates, .. }) if output.wants_screen() => {
            return screen(vec![Start::Ask(request, candidates)], &args.terminal, output);
        }
        loaded => loaded?,
    };
    clock.loaded();
    go_on(request.start(data, !output.no_save)?, &args.terminal, output, clock)
}

pub fn resume(args: &args::Resume) -> Result<()> {
    let mut clock = Clock::start();
    Overrides { iterations: args.iterations, ..Overrides::default() }.check()?;
    args.output.check()?;
    let saved = SavedRun::open(args.run.as_deref())?;
    let (name, record) = (saved.name().to_owned(), &saved.record);
    // The model that was asked for is still owed, unless something has taken its place since.
    let is_unfinished = record.state.is_running() || record.challenger.is_some();
    let owed = record
        .out
        .clone()
        .filter(|path| is_unfinished && !path.exists() && ModelFile::check_destination(path).is_ok());
    let output = &OutputFlags { out: args.output.out.clone().or(owed), ..args.output.clone() };
    let reached = record.state.position.shown();
    if args.iterations.is_some_and(|iterations| iterations < reached) {
        let problem =
            format!("the run {name} is at iteration {reached} already; give --iterations more than that");
        return Err(Error::Input(problem).into());
    }
    if record.spec.source == Source::Stdin && stdin().is_terminal() {
        return Err(saved.cannot("its table came from stdin, so pipe it in again").into());
    }
    let mut run = watch::before_training(|progress| saved.load(!output.no_save, progress))?;
    clock.loaded();
    if let Some(iterations) = args.iterations {
        run.trainer.set_iterations(iterations);
    }
    output::notes(wording::notes(&run.info.data.notes));
    output::note(format!(
        "resuming {name} at iteration {reached}/{}",
        run.trainer.state().settings.iterations
    ));
    go_on(run, &args.terminal, output, clock)
}

fn go_on(run: Run, terminal: &TerminalFlags, output: &OutputFlags, clock: Clock) -> Result<()> {
    if output.wants_screen() {
        screen(vec![Start::Run { run: Box::new(run), out: output.out.clone() }], terminal, output)
    } else {
        headless::run(run, output, clock)
    }
}

/// Opens the screen, and leaves a summary in the scrollback when it closes.
pub fn screen(starts: Vec<Start>, terminal: &TerminalFlags, output: &OutputFlags) -> Result<()> {
    let exit = tui::run(starts, &terminal.options(output))?;
    for (index, summary) in exit.summaries.iter().enumerate() {
        output::lines((index > 0).then(String::new).into_iter().chain(report::text(summary)))?;
    }
    output::lines(&exit.remarks)?;
    exit.summaries.iter().try_for_each(report::check_outcome)?;
    exit.failure.map_or(Ok(()), Err)
}
