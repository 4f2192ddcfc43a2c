//! `perceptui`, `train` and `resume`: start a run, and hand it to the screen or to plain output.

use std::io::{IsTerminal, stdin};

use anyhow::Result;
use perceptui::Error;
use perceptui::data::{self, Builtin, DataSpec, Dataset, Progress, Source};
use perceptui::model::ModelKind;
use perceptui::store::runs::{Record, Runs};
use perceptui::store::{Checkpointer, Model};
use perceptui::train::{Overrides, Trainer, TrainingData};

use super::flags::{OutputFlags, TerminalFlags};
use super::{args, headless, output, report, watch};
use crate::tui::{self, RunRequest, Start};

pub fn load(spec: &DataSpec) -> perceptui::Result<Dataset> {
    let data = watch::before_training(|progress| data::load(spec, progress))?;
    output::notes(&data.notes);
    Ok(data)
}

pub fn demo(terminal: &TerminalFlags, output: &OutputFlags, seed: u64) -> Result<()> {
    output.check()?;
    let request = |builtin| RunRequest {
        spec: DataSpec { seed, ..DataSpec::of(Source::Builtin(builtin)) },
        overrides: Overrides { model: Some(ModelKind::Logistic), seed, ..Overrides::default() },
        is_demo: true,
        ..RunRequest::default()
    };
    let birds = request(Builtin::Birds);
    let trainer = birds.start(&TrainingData::new(data::load(&birds.spec, &Progress::default())?))?;
    if !output.wants_screen() {
        return headless::run(trainer, Checkpointer::new(false), output, headless::Clock::start());
    }
    let birds = Start::Run {
        trainer: Box::new(trainer),
        checkpointer: Checkpointer::new(false),
        out: output.out.clone(),
    };
    screen(vec![birds, Start::Load(request(Builtin::Clothes))], terminal, output)
}

pub fn train(args: &args::Train) -> Result<()> {
    let mut clock = headless::Clock::start();
    let output = &args.output;
    let request = RunRequest {
        overrides: args.training.overrides(args.lr)?,
        spec: args.data.spec(args.training.seed)?,
        changes: args.training.change.clone(),
        out: output.out.clone(),
        is_demo: false,
    };
    output.check()?;
    let data = match load(&request.spec) {
        Err(Error::NeedsLabel { candidates, .. }) if output.wants_screen() => {
            return screen(vec![Start::Ask(request, candidates)], &args.terminal, output);
        }
        loaded => loaded?,
    };
    clock.loaded();
    go_on(
        request.start(&TrainingData::new(data))?,
        Checkpointer::new(!output.no_save),
        &args.terminal,
        output,
        clock,
    )
}

pub fn resume(args: &args::Resume) -> Result<()> {
    let mut clock = headless::Clock::start();
    Overrides { iterations: args.iterations, ..Overrides::default() }.check()?;
    args.output.check()?;
    let runs = Runs::of_user()?;
    let name = args.run.clone().or_else(|| runs.names().into_iter().next().map(|(name, _)| name));
    let name =
        name.ok_or_else(|| Error::Input("there are no saved runs; `perceptui train` makes one".into()))?;
    let lock = runs.open(&name)?;
    let Record { spec, fingerprint, state, out, .. } = lock.read()?;
    // The model that was asked for is still owed, unless something has taken its place since.
    let owed =
        out.filter(|path| state.is_running() && !path.exists() && Model::check_destination(path).is_ok());
    let output = &OutputFlags { out: args.output.out.clone().or(owed), ..args.output.clone() };
    let reached = state.position.shown();
    if args.iterations.is_some_and(|iterations| iterations < reached) {
        return Err(Error::Input(format!(
            "the run {name} is at iteration {reached} already; give --iterations more than that"
        ))
        .into());
    }

    let cannot = |why: String| {
        Error::Input(format!(
            "cannot resume {name}: {why}. Its model still works: eval, predict and review take the name {name}"
        ))
    };
    let data = match &spec.source {
        Source::Stdin => {
            let piped = (!stdin().is_terminal()).then(|| load(&spec).ok()).flatten();
            piped.ok_or_else(|| cannot("its table came from stdin, so pipe it in again".into()))
        }
        Source::Path(path) if !path.exists() => {
            Err(cannot(format!("its data is no longer at {}; put it back there", path.display())))
        }
        _ => load(&spec).map_err(|cause| if let Error::Input(why) = cause { cannot(why) } else { cause }),
    }?;
    if data.fingerprint() != fingerprint {
        return Err(cannot(format!("{} has changed since the run began", spec.source)).into());
    }
    clock.loaded();
    let checkpointer = Checkpointer::resuming(lock, &state, !args.output.no_save);
    let mut trainer = Trainer::resume(&TrainingData::new(data), state)?;
    if let Some(iterations) = args.iterations {
        trainer.set_iterations(iterations);
    }
    output::note(format!("resuming {name} at iteration {reached}/{}", trainer.state().settings.iterations));
    go_on(trainer, checkpointer, &args.terminal, output, clock)
}

fn go_on(
    trainer: Trainer,
    checkpointer: Checkpointer,
    terminal: &TerminalFlags,
    output: &OutputFlags,
    clock: headless::Clock,
) -> Result<()> {
    if output.wants_screen() {
        screen(
            vec![Start::Run { trainer: Box::new(trainer), checkpointer, out: output.out.clone() }],
            terminal,
            output,
        )
    } else {
        headless::run(trainer, checkpointer, output, clock)
    }
}

/// Opens the screen, and leaves a summary in the scrollback when it closes.
pub fn screen(starts: Vec<Start>, terminal: &TerminalFlags, output: &OutputFlags) -> Result<()> {
    let exit = tui::run(starts, terminal.options(output))?;
    for (index, summary) in exit.summaries.iter().enumerate() {
        output::lines((index > 0).then(String::new).into_iter().chain(report::text(summary)))?;
        output::notes(&summary.problems);
    }
    output::lines(&exit.remarks)?;
    exit.summaries.iter().try_for_each(report::check_outcome)?;
    exit.failure.map_or(Ok(()), Err)
}
