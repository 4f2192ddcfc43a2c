//! Training with plain or JSON output.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use perceptui::ladder;
use perceptui::model::LossStats;
use perceptui::store::{Checkpointer, Summary};
use perceptui::text::{cost, percent};
use perceptui::train::{State, StepSize, Trainer};
use serde_json::json;

use super::flags::OutputFlags;
use super::{output, report, watch};

/// Times loading, and everything after it.
#[derive(Clone, Copy)]
pub struct Clock {
    started: Instant,
    loading: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), loading: Duration::ZERO }
    }

    pub fn loaded(&mut self) {
        self.loading = self.started.elapsed();
    }

    pub fn seconds(self) -> [f64; 2] {
        [self.loading, self.started.elapsed().saturating_sub(self.loading)]
            .map(|time| time.as_micros() as f64 / 1e6)
    }
}

/// Trains to the end or to an interruption, saving on the way. `after_iteration` may stop it too.
pub fn drive(
    trainer: &mut Trainer,
    checkpointer: &mut Checkpointer,
    mut after_iteration: impl FnMut(&mut Trainer) -> bool + Send,
) {
    let interrupted = watch::interrupted();
    // From inside the pool, handing work to the other threads costs no system call.
    rayon::scope(|_| {
        while trainer.state().is_running() && !interrupted.load(Relaxed) {
            if trainer.step(StepSize::Chunk) && !after_iteration(trainer) {
                break;
            }
            if checkpointer.is_due()
                && let Err(cause) =
                    checkpointer.save(trainer.state(), trainer.network(), &trainer.training().data, None)
            {
                output::note(format!("the run was not saved: {cause}"));
            }
        }
    });
}

pub fn run(
    mut trainer: Trainer,
    checkpointer: Checkpointer,
    flags: &OutputFlags,
    clock: Clock,
) -> Result<()> {
    watch::interrupt_on_hangup();
    let mut checkpointer = checkpointer.for_model_at(flags.out.as_deref());
    let iterations = trainer.state().settings.iterations;
    let every = flags.report_every.unwrap_or_else(|| ladder::stride(iterations, 10));
    let mut printed = Ok(());
    drive(&mut trainer, &mut checkpointer, |trainer| {
        let iteration = trainer.state().position.iteration;
        if printed.is_ok() && ((iteration - 1).is_multiple_of(every) || iteration == iterations) {
            let test = trainer.test();
            printed = progress(trainer.state(), test, flags.json);
        }
        // With a model to write, a reader that has gone stops only the printing.
        printed.is_ok() || flags.out.is_some()
    });
    let mut summary = Summary::conclude(trainer, &mut checkpointer);
    if let Some(path) = &flags.out {
        summary.deliver(path);
    }
    output::notes(&summary.problems);
    let printed = printed.and_then(|()| {
        if flags.json {
            output::notes(report::remarks(&summary).into_iter().chain(report::next_steps(&summary)));
            output::line(report::json(&summary, clock.seconds()))
        } else {
            output::lines([String::new()].into_iter().chain(report::text(&summary)))
        }
    });
    report::check_outcome(&summary)?;
    if watch::interrupted().load(Relaxed) && summary.state.is_running() {
        bail!("interrupted at iteration {}/{iterations}", summary.state.position.shown());
    }
    Ok(printed?)
}

fn progress(state: &State, test: Option<LossStats>, as_json: bool) -> io::Result<()> {
    let (iteration, pass) = (state.position.iteration, state.last_pass.unwrap_or_default());
    if as_json {
        return output::line(json!({
            "event": "progress",
            "iteration": iteration,
            "cost": pass.mean_cost(),
            "error": pass.error(),
            "test_cost": test.map(|test| test.mean_cost()),
            "test_error": test.map(|test| test.error()),
        }));
    }
    let figures = |stats: LossStats| {
        format!("cost {:<7}  error {:>5}", cost(stats.mean_cost()), percent(stats.error()))
    };
    let total = state.settings.iterations;
    let place = format!("iteration {iteration}/{total}");
    let test = test.map_or(String::new(), |test| format!("   test {}", figures(test)));
    output::line(format!("{place:<0$}  {1}{test}", 11 + 2 * total.to_string().len(), figures(pass)))
}
