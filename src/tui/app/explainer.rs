//! Explanations of the model on show, made in the background so that no key waits for one.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use perceptui::Result;
use perceptui::progress::Progress;

use super::job::Job;
use crate::tui::event::Events;
use crate::tui::worker::Evaluation;

/// While the model trains, an explanation stands for at least this long, so that it can be read.
const SHORTEST_STAY: Duration = Duration::from_millis(700);

/// Keeps an explanation of a subject `S` in step with the weights.
pub struct Explainer<S, T> {
    subject: Option<S>,
    /// It may be of older weights, until the next one is ready.
    result: Option<Result<T>>,
    /// The weights that the newest job was given, and when.
    asked: Option<(Weak<Evaluation>, Instant)>,
    job: Option<Job<T>>,
    /// When a model in training is next worth explaining.
    due: Instant,
}

impl<S, T> Default for Explainer<S, T> {
    fn default() -> Self {
        Self { subject: None, result: None, asked: None, job: None, due: Instant::now() }
    }
}

impl<S: Copy + PartialEq + Send + 'static, T: Send + 'static> Explainer<S, T> {
    pub fn result(&self, subject: S) -> Option<&Result<T>> {
        self.result.as_ref().filter(|_| self.subject == Some(subject))
    }

    #[cfg(test)]
    pub fn is_complete(&self) -> bool {
        self.job.is_none()
    }

    /// Works toward the explanation of `subject`, and drops any other. Returns whether one has arrived.
    pub(super) fn want(
        &mut self,
        subject: S,
        evaluation: &Arc<Evaluation>,
        (events, threads): (&Events, usize),
        explain: fn(&Evaluation, S, &Progress) -> Result<T>,
    ) -> bool {
        if self.subject != Some(subject) {
            *self = Self { subject: Some(subject), ..Self::default() };
        }
        let arrived = self.job.as_ref().and_then(Job::result);
        let has_arrived = arrived.is_some();
        if let (true, Some((_, since))) = (has_arrived, &self.asked) {
            // Explaining takes no more than a twentieth of the training's time.
            (self.result, self.job, self.due) =
                (arrived, None, *since + SHORTEST_STAY.max(20 * since.elapsed()));
        }
        let is_stale = self.asked.as_ref().is_none_or(|(old, _)| !old.ptr_eq(&Arc::downgrade(evaluation)));
        if is_stale && (evaluation.is_at_rest || (self.job.is_none() && Instant::now() >= self.due)) {
            self.asked = Some((Arc::downgrade(evaluation), Instant::now()));
            let (evaluation, threads) = (evaluation.clone(), if evaluation.is_at_rest { threads } else { 1 });
            self.job =
                Some(Job::start(events, threads, move |progress| explain(&evaluation, subject, progress)));
        }
        has_arrived
    }

    /// For when it is not on show: stops the work, and keeps what there is.
    pub(super) fn rest(&mut self) {
        if self.job.take().is_some() {
            self.asked = None;
        }
    }
}
