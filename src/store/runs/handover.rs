//! Getting hold of a run that another process may have open.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{Activity, Holder, Request, RunLock, Runs};
use crate::error::{Error, Result, refuse};
use crate::progress::Progress;
use crate::store::lock;

/// Listing and tidying hold a run for a moment, and say nothing meanwhile.
const PASSING: Duration = Duration::from_secs(5);
/// A holder looks for requests between two updates, several times a second.
const ANSWER: Duration = Duration::from_secs(30);

fn described(holder: &Holder) -> String {
    format!("process {} on {}", holder.process, holder.host)
}

impl Runs {
    /// Takes hold of a saved run, or else says who has it.
    pub fn open(&self, name: &str) -> Result<Result<RunLock, Holder>> {
        self.require(name)?;
        let deadline = Instant::now() + PASSING;
        loop {
            if let Some(lock) = self.try_lock(name)? {
                return Ok(Ok(lock));
            }
            // A killed holder's account stays, and a listing may be why the lock could not be had.
            if let Some(holder) = self.holder(name) {
                return Ok(Err(holder));
            }
            if Instant::now() > deadline {
                refuse!("the run {name} is open in another perceptui; quit that one first");
            }
            lock::pause();
        }
    }

    pub fn remove(&self, names: &[String]) -> Result<()> {
        let lock = |name: &String| match self.open(name)? {
            Ok(lock) => Ok(lock),
            Err(holder) => refuse!(
                "the run {name} is open in another perceptui, {}; end that with `perceptui runs stop {name}`",
                described(&holder)
            ),
        };
        // One wrong name deletes nothing.
        let names = BTreeSet::from_iter(names);
        names.iter().try_for_each(|name| lock(name).map(drop))?;
        names.iter().try_for_each(|name| lock(name)?.remove())
    }

    /// Has the run's holder save it and let go. Returns whether there was one.
    pub fn stop(&self, name: &str, progress: &Progress) -> Result<bool> {
        let mut was_held = false;
        // A third process may take the run as its holder lets go.
        while let Err(holder) = self.open(name)? {
            was_held = true;
            self.ask(name, &holder, Request::Stop, progress)?;
        }
        Ok(was_held)
    }

    /// Has `holder` save the run, and takes hold of it. Of several processes that try at once, one does.
    pub fn take_over(&self, name: &str, holder: &Holder, progress: &Progress) -> Result<RunLock> {
        self.ask(name, holder, Request::TakeOver, progress)?.ok_or_else(|| {
            Error::Input(format!("another perceptui has just resumed {name}; resume again to take it over"))
        })
    }

    /// Waits until `holder` has let go. `None` if another process then has the run.
    fn ask(
        &self,
        name: &str,
        holder: &Holder,
        request: Request,
        progress: &Progress,
    ) -> Result<Option<RunLock>> {
        let (path, mut deadline) = (self.path(name), Instant::now() + ANSWER);
        progress.begin(format!("Waiting for {} to save {name}", described(holder)), 0, false);
        loop {
            if let Some(lock) = self.try_lock(name)? {
                return Ok(Some(lock));
            }
            if let Some(now) = Holder::read(&path) {
                if now.token != holder.token {
                    return Ok(None);
                }
                // Each time, since another process that asked as well may have withdrawn the request.
                holder.ask(&path, request).map_err(|cause| Error::unwritable(&path, cause))?;
                // These take as long as the model and the data are large.
                if matches!(now.activity, Activity::Loading | Activity::Closing) {
                    deadline = Instant::now() + ANSWER;
                }
            }
            let is_late = Instant::now() > deadline;
            if is_late || progress.advance(0).is_err() {
                Holder::withdraw_request(&path);
                progress.advance(0)?;
                refuse!(
                    "{} has the run {name} open and does not answer; if it is suspended, continue it or end it",
                    described(holder)
                );
            }
            lock::pause();
        }
    }
}
