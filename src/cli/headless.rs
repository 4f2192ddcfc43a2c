//! Training with plain or JSON output.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use perceptui::ladder;
use perceptui::model::{Loss, LossStats};
use perceptui::session::{Event, Handover, Run, Session, SessionOptions, Summary};
use perceptui::text::cost;
use perceptui::train::StepSize;
use serde_json::json;

use super::flags::OutputFlags;
use super::{json, output, summary, watch};
use crate::wording;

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

/// Works until the session rests or is interrupted, or `handle` returns false for an event.
pub fn drive(mut session: Session, mut handle: impl FnMut(Event) -> bool + Send) -> Summary {
    watch::interrupt_on_hangup();
    let interrupted = watch::interrupted();
    let mut handle = |event| {
        match event {
            Event::SaveFailed(cause) => output::note(format!("the run was not saved: {cause}")),
            Event::Failed(cause) => output::note(wording::error(&cause)),
            Event::Challenged { challenger, won } => output::note(wording::challenge(challenger, won)),
            other => return handle(other),
        }
        true
    };
    // From inside the pool, handing work to the other threads costs no system call.
    rayon::scope(|_| {
        let mut goes_on = true;
        while goes_on && session.is_working() && !interrupted.load(Relaxed) {
            session.step(StepSize::Chunk);
            session.take_events().into_iter().for_each(|event| goes_on &= handle(event));
        }
        let (summary, events) = session.close();
        events.into_iter().for_each(|event| _ = handle(event));
        summary
    })
}

pub fn run(run: Run, flags: &OutputFlags, clock: Clock) -> Result<()> {
    let (iterations, loss) = (run.trainer.state().settings.iterations, run.trainer.weights().network.loss);
    let options = SessionOptions {
        saves: run.checkpointer.is_enabled,
        out: flags.out.clone(),
        report_every: Some(flags.report_every.unwrap_or_else(|| ladder::stride(iterations, 10))),
    };
    let mut printed = Ok(());
    let summary = drive(Session::new(run, None, options), |event| {
        if let (Event::Report { iteration, train, validation, test }, Ok(())) = (event, &printed) {
            let others = [("validation", validation), ("test", test)];
            let line = progress((iteration, iterations), loss, train, others, flags.json);
            printed = watch::unless_link_dropped(line);
        }
        // With a model to write, a reader that has gone stops only the printing.
        printed.is_ok() || flags.out.is_some()
    });
    let printed = printed.and_then(|()| {
        if flags.json {
            output::notes(summary::remarks(&summary).into_iter().chain(summary::next_steps(&summary)));
            output::line(json::summary(&summary, clock.seconds()))
        } else {
            output::lines([String::new()].into_iter().chain(summary::text(&summary)))
        }
    });
    summary::check_outcome(&summary)?;
    if let Some(cause) = interruption(&summary).filter(|_| !summary.is_complete) {
        bail!("{cause} at iteration {}/{iterations}", summary.state.position.shown());
    }
    Ok(watch::unless_link_dropped(printed)?)
}

/// What ended the session from outside, if anything did.
pub fn interruption(summary: &Summary) -> Option<&'static str> {
    match summary.handover {
        Some(Handover::TakenOver) => Some("taken over by another perceptui"),
        Some(_) => Some("stopped by `perceptui runs stop`"),
        None => watch::interrupted().load(Relaxed).then_some("interrupted"),
    }
}

fn progress(
    (iteration, total): (u64, u64),
    loss: Loss,
    train: LossStats,
    others: [(&str, Option<LossStats>); 2],
    as_json: bool,
) -> io::Result<()> {
    if as_json {
        let mut fields = json!({"event": "progress", "iteration": iteration, "cost": train.mean_cost(), "error": loss.error(train)});
        for (name, stats) in others.into_iter().rev() {
            fields[format!("{name}_cost")] = stats.map(|stats| stats.mean_cost()).into();
            fields[format!("{name}_error")] = stats.map(|stats| loss.error(stats)).into();
        }
        return output::line(fields);
    }
    let is_regression = matches!(loss, Loss::SquaredError { .. });
    let figures = |stats: LossStats| {
        let (name, error) =
            (if is_regression { "RMSE" } else { "error" }, wording::score(loss.error(stats), is_regression));
        format!("cost {:<7}  {name} {error:>5}", cost(stats.mean_cost()))
    };
    // One line has room for one more set, and validation is the one that decides.
    let other = others.into_iter().find_map(|(name, stats)| Some(format!("   {name} {}", figures(stats?))));
    let (place, width) = (format!("iteration {iteration}/{total}"), 11 + 2 * total.to_string().len());
    output::line(format!("{place:<width$}  {}{}", figures(train), other.unwrap_or_default()))
}
