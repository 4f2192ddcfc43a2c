//! `perceptui`, `train` and `resume`: start a run, and hand it to the screen or to plain output.

use std::io::{IsTerminal, stdin};

use anyhow::Result;
use perceptui::Error;
use perceptui::data::{self, Builtin, DataSpec, Dataset, Progress, Source};
use perceptui::model::ModelKind;
use perceptui::store::runs::{Record, Runs};
use perceptui::store::{Keeper, Model};
use perceptui::train::{Choices, Course, Trainer};

use super::flags::{OutputFlags, TerminalFlags};
use super::{args, headless, output, report, watch};
use crate::tui::{self, Opening, Plan};

pub fn load(spec: &DataSpec) -> perceptui::Result<Dataset> {
    let data = watch::before_training(|progress| data::load(spec, progress))?;
    output::notes(&data.notes);
    Ok(data)
}

pub fn demo(terminal: &TerminalFlags, output: &OutputFlags, seed: u64) -> Result<()> {
    output.check()?;
    let plan = |builtin| Plan {
        spec: DataSpec { seed, ..DataSpec::of(Source::Builtin(builtin)) },
        choices: Choices { model: Some(ModelKind::Logistic), seed, ..Choices::default() },
        is_demo: true,
        ..Plan::default()
    };
    let birds = plan(Builtin::Birds);
    let trainer = birds.start(&Course::new(data::load(&birds.spec, &Progress::default())?))?;
    if !output.wants_screen() {
        return headless::run(trainer, Keeper::new(false), output, headless::Clock::start());
    }
    let birds =
        Opening::Run { trainer: Box::new(trainer), keeper: Keeper::new(false), out: output.out.clone() };
    screen(vec![birds, Opening::Load(plan(Builtin::Clothes))], terminal, output)
}

pub fn train(args: &args::Train) -> Result<()> {
    let mut clock = headless::Clock::start();
    let output = &args.output;
    let plan = Plan {
        choices: args.training.choices(args.lr)?,
        spec: args.data.spec(args.training.seed)?,
        changes: args.training.change.clone(),
        out: output.out.clone(),
        is_demo: false,
    };
    output.check()?;
    let data = match load(&plan.spec) {
        Err(Error::NeedsLabel { candidates, .. }) if output.wants_screen() => {
            return screen(vec![Opening::Ask(plan, candidates)], &args.terminal, output);
        }
        loaded => loaded?,
    };
    clock.loaded();
    go_on(plan.start(&Course::new(data))?, Keeper::new(!output.no_save), &args.terminal, output, clock)
}

pub fn resume(args: &args::Resume) -> Result<()> {
    let mut clock = headless::Clock::start();
    Choices { iterations: args.iterations, ..Choices::default() }.check()?;
    args.output.check()?;
    let runs = Runs::of_user()?;
    let name = args.run.clone().or_else(|| runs.names().into_iter().next().map(|(name, _)| name));
    let name =
        name.ok_or_else(|| Error::Input("there are no saved runs; `perceptui train` makes one".into()))?;
    let slot = runs.open(&name)?;
    let Record { spec, fingerprint, state, out, .. } = slot.read()?;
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
    let keeper = Keeper::resuming(slot, &state, !args.output.no_save);
    let mut trainer = Trainer::resume(&Course::new(data), state)?;
    if let Some(iterations) = args.iterations {
        trainer.set_iterations(iterations);
    }
    output::note(format!("resuming {name} at iteration {reached}/{}", trainer.state().settings.iterations));
    go_on(trainer, keeper, &args.terminal, output, clock)
}

fn go_on(
    trainer: Trainer,
    keeper: Keeper,
    terminal: &TerminalFlags,
    output: &OutputFlags,
    clock: headless::Clock,
) -> Result<()> {
    if output.wants_screen() {
        screen(
            vec![Opening::Run { trainer: Box::new(trainer), keeper, out: output.out.clone() }],
            terminal,
            output,
        )
    } else {
        headless::run(trainer, keeper, output, clock)
    }
}

/// Opens the screen, and leaves a summary in the scrollback when it closes.
pub fn screen(openings: Vec<Opening>, terminal: &TerminalFlags, output: &OutputFlags) -> Result<()> {
    let ending = tui::run(openings, terminal.options(output))?;
    for (index, summary) in ending.summaries.iter().enumerate() {
        output::lines((index > 0).then(String::new).into_iter().chain(report::text(summary)))?;
        output::notes(&summary.problems);
    }
    output::lines(&ending.remarks)?;
    ending.summaries.iter().try_for_each(report::verdict)?;
    ending.failure.map_or(Ok(()), Err)
}
