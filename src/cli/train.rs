//! `perceptui`, `train` and `resume`: start a run, and hand it to the screen or to plain output.

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use anyhow::Result;
use perceptui::dataset::{DataSpec, Dataset};
use perceptui::progress::Progress;
use perceptui::read::{Builtin, Source};
use perceptui::session::{Handover, Run, SavedRun, Summary};
use perceptui::store::{ModelFile, corrections};
use perceptui::train::{ModelKind, Overrides};
use perceptui::{Error, pipeline};

use super::flags::{OutputFlags, TerminalFlags};
use super::headless::{self, Clock};
use super::{args, detach, output, summary, watch};
use crate::tui::{self, RunRequest, Start};
use crate::wording;

pub fn load(spec: &DataSpec, overrides: &Overrides) -> perceptui::Result<Dataset> {
    let mut data = watch::before_training(|progress| pipeline::load(spec, progress))?;
    // The notes would only bury this refusal.
    overrides.check_convolutions(&data)?;
    data.notes.extend(corrections::damage(spec, corrections::path().ok().as_deref()));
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
        ..RunRequest::default()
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
    let pass_over = |name: &str, cause| output::note(wording::passed_over(name, &cause));
    let name = args.run.clone().map_or_else(|| SavedRun::newest(pass_over), Ok)?;
    let saved = SavedRun::open(&name)?;
    let (record, holder) = (saved.record(), saved.holder().cloned());
    let live = holder.as_ref().and_then(|holder| holder.progress);
    let (reached, wanted) =
        (live.map_or(record.state.position.shown(), |live| live.0), record.out.path.clone());
    if args.iterations.is_some_and(|iterations| iterations < reached) {
        let problem =
            format!("the run {name} is at iteration {reached} already; give --iterations more than that");
        return Err(Error::Input(problem).into());
    }
    if record.spec.source == Source::Stdin && stdin().is_terminal() {
        return Err(saved.cannot("its table came from stdin, so pipe it in again").into());
    }
    let mut run = watch::before_training(|progress| saved.load(!args.output.no_save, progress))?;
    clock.loaded();
    if let Some(iterations) = args.iterations {
        run.trainer.set_iterations(iterations);
    }
    output::notes(wording::notes(&run.info.data.notes));
    let (state, from) =
        (run.trainer.state(), holder.map(|holder| format!(", taken over from process {}", holder.process)));
    let (reached, last) = (state.position.shown(), state.settings.iterations);
    output::note(format!("resuming {name} at iteration {reached}/{last}{}", from.unwrap_or_default()));
    let owed = run.out.take();
    let out = args.output.out.clone().or_else(|| destination(wanted, owed));
    go_on(run, &args.terminal, &OutputFlags { out, ..args.output.clone() }, clock)
}

/// Where a resumed run's model goes. If that is not where it was `wanted`, a note says why.
fn destination(wanted: Option<PathBuf>, owed: Option<PathBuf>) -> Option<PathBuf> {
    let problem = match (&owed, wanted) {
        (Some(path), _) => ModelFile::check_destination(path).err().map(|cause| cause.to_string()),
        (None, wanted) => wanted.map(|path| format!("{} has since been given another model", path.display())),
    };
    if let Some(problem) = &problem {
        output::note(format!("the run's model will not be written without --out: {problem}"));
    }
    owed.filter(|_| problem.is_none())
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
    let (mut lines, mut failure) = (Vec::new(), exit.failure);
    for summary in &exit.summaries {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.extend(farewell(summary).unwrap_or_else(|cause| {
            failure.get_or_insert(cause);
            summary::text(summary)
        }));
    }
    let printed = watch::unless_link_dropped(output::lines(lines.iter().chain(&exit.remarks)));
    exit.summaries.iter().try_for_each(summary::check_outcome)?;
    failure.map_or_else(|| Ok(printed?), Err)
}

/// What to say of a run that the screen has closed. One that is to be detached is started first.
fn farewell(summary: &Summary) -> Result<Vec<String>> {
    let (name, state) = (summary.name.as_deref().unwrap_or("the run"), &summary.state);
    let place = format!("iteration {}/{}", state.position.shown(), state.settings.iterations);
    Ok(match summary.handover {
        Some(Handover::Detached) if !state.diverged => detach::detach(summary)?,
        Some(Handover::TakenOver) => vec![format!("another perceptui took over {name} at {place}")],
        Some(Handover::Stopped) => {
            [summary::text(summary), vec!["ended by `perceptui runs stop`".into()]].concat()
        }
        _ => summary::text(summary),
    })
}
