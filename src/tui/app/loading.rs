//! Opening data while the screen goes on.

use perceptui::pipeline;
use perceptui::progress::Stage;
use perceptui::schema::Features;
use perceptui::session::{Run, SavedRun};
use perceptui::store::corrections;

use super::job::Job;
use super::recorder::Recorder;
use crate::tui::event::Events;
use crate::tui::{Options, RunRequest};

pub struct Loading {
    pub request: RunRequest,
    /// The experiment that the run will join, if it is not to be a new one.
    pub joins: Option<usize>,
    /// Whether a sweep is to follow.
    pub sweeps: bool,
    job: Job<Run>,
}

impl Loading {
    pub fn stage(&self) -> Option<Stage> {
        self.job.stage()
    }
}

pub struct Loader {
    under_way: Vec<Loading>,
    events: Events,
    options: Options,
    recorder: Recorder,
}

impl Loader {
    pub fn new(events: &Events, options: &Options, recorder: &Recorder) -> Self {
        Self {
            under_way: Vec::new(),
            events: events.clone(),
            options: options.clone(),
            recorder: recorder.clone(),
        }
    }

    /// Starts to load, in place of anything else that the user had asked for.
    pub fn load(&mut self, request: RunRequest, joins: Option<usize>, sweeps: bool) {
        self.cancel();
        let (own, recorder, saves) = (request.clone(), self.recorder.clone(), self.options.saves);
        let job = Job::start(&self.events, self.options.threads, move |progress| {
            recorder.flush();
            if let Some(name) = &own.saved {
                return SavedRun::open(name)?.load(saves, progress);
            }
            let stored = recorder.path.as_deref().filter(|_| !own.is_demo);
            let mut data = pipeline::load(&corrections::attach(own.spec.clone(), stored)?, progress)?;
            data.notes.extend(corrections::damage(&own.spec, stored));
            own.start(data, saves && !own.is_demo)
        });
        self.under_way.push(Loading { request, joins, sweeps, job });
    }

    /// The load that the user is waiting for.
    pub fn awaited(&self) -> Option<&Loading> {
        self.under_way.iter().find(|loading| !loading.request.is_demo)
    }

    /// The features that the user is waiting for, for the experiment at this place.
    pub fn awaited_features(&self, experiment: usize) -> Option<Features> {
        self.awaited().filter(|loading| loading.joins == Some(experiment))?.request.spec.pictures.features
    }

    /// Returns whether there was anything to cancel.
    pub fn cancel(&mut self) -> bool {
        self.under_way.extract_if(.., |loading| !loading.request.is_demo).count() > 0
    }

    pub fn take_finished(&mut self) -> Option<(Loading, perceptui::Result<Run>)> {
        let (place, result) = self
            .under_way
            .iter()
            .enumerate()
            .find_map(|(place, loading)| Some((place, loading.job.result()?)))?;
        Some((self.under_way.remove(place), result))
    }
}
