//! The ways in which experiments end: quitting, detaching, losing the terminal, or giving a run up.

use perceptui::read::Source;
use perceptui::session::Handover;

use super::Experiment;
use crate::tui::Exit;
use crate::tui::worker::{Request, Thread};

#[derive(Default)]
pub struct Leaving {
    /// Whether the terminal has gone, so that each experiment closes as soon as it rests.
    pub is_unattended: bool,
    /// The workers that are saving, or have saved.
    dismissed: Vec<Thread>,
}

impl Leaving {
    /// Dismisses the workers that have no more to do, and gives a message for each. Their experiments stay,
    /// as models to look at. `awaiting` is the place of the one that a run is being loaded for.
    pub fn retire(&mut self, experiments: &mut [Experiment], awaiting: Option<usize>) -> Vec<String> {
        let mut messages = Vec::new();
        for (place, experiment) in experiments.iter_mut().enumerate() {
            let ended = experiment.live.take_if(|live| {
                let is_at_rest = live.worker.has_answered(&live.snapshot) && !live.snapshot.is_working;
                live.snapshot.handover.is_some()
                    || (self.is_unattended && is_at_rest && awaiting != Some(place))
            });
            let Some(live) = ended else { continue };
            let deed =
                if live.snapshot.handover == Some(Handover::TakenOver) { "taken over" } else { "stopped" };
            messages.push(format!(
                "Another perceptui has {deed} the run on {}.",
                experiment.evaluation.data.name
            ));
            self.dismissed.push(live.worker.dismiss());
        }
        messages
    }

    /// Stops every worker, and waits while each saves.
    pub fn close(mut self, experiments: Vec<Experiment>) -> Exit {
        let mut exit = Exit::default();
        for experiment in experiments {
            exit.remarks.extend(experiment.review.edits.account());
            self.dismissed.extend(experiment.live.map(|live| live.worker.dismiss()));
        }
        for (summary, remarks) in self.dismissed.into_iter().filter_map(|worker| worker.join().ok().flatten())
        {
            exit.summaries.push(summary);
            exit.remarks.extend(remarks);
        }
        exit
    }
}

/// Marks runs to go on in the background: the one on show even if it is paused, and others that are training.
pub fn detach(experiments: &mut [Experiment], shown: usize) -> Result<(), String> {
    let is_training =
        |each: &&Experiment| each.live.as_ref().is_some_and(|live| live.snapshot.run().state.is_running());
    let specs = experiments.iter().filter(is_training).map(|each| &each.evaluation.data.spec);
    let is_lost =
        |source: &&Source| matches!(source, Source::Path(path) if !path.is_file() && !path.is_dir());
    if let Some(source) = specs.flat_map(|spec| [&spec.source].into_iter().chain(&spec.test)).find(is_lost) {
        return Err(format!("Cannot detach, since another process could not read {source}."));
    }
    for (place, experiment) in experiments.iter_mut().enumerate() {
        experiment
            .live
            .iter_mut()
            .for_each(|live| live.worker.send(Request::Detach { is_shown: place == shown }));
    }
    Ok(())
}
