//! How much memory a job may take, and a budget that parallel jobs share.

use std::sync::{Condvar, Mutex, PoisonError};

use rustix::process::{Resource, getrlimit};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Remedy, Result};
use crate::text::megabytes;

/// What the program needs beside the data: its code, threads, screen and working memory.
const RESERVE: u64 = 24_000_000;

/// The bytes left for data under the tightest limit: the machine's, the cgroup's or `ulimit`'s.
pub fn available() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let process = sysinfo::get_current_pid().ok().and_then(|id| {
        let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, only_memory);
        system.process(id)
    });
    // A cgroup's own figure for what is free counts cached files, which the kernel would drop.
    let cgroup = process.and_then(sysinfo::Process::cgroup_limits);
    let cgroup = cgroup.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let left = |resource, used: Option<u64>| Some(getrlimit(resource).current?.saturating_sub(used?));
    let address_space = left(Resource::As, process.map(sysinfo::Process::virtual_memory));
    let heap = left(Resource::Data, process.map(sysinfo::Process::memory));
    let tightest = [machine, cgroup, address_space, heap].into_iter().flatten().min();
    tightest.unwrap_or(u64::MAX).saturating_sub(RESERVE)
}

/// Refuses a job of `bytes` that would not fit. `remedy` is given the bytes that would; without a
/// remedy the user is told to use less data.
pub fn require(what: &str, bytes: u64, remedy: impl FnOnce(u64) -> Option<Remedy>) -> Result<()> {
    // Asking the system takes longer than a small job does.
    let free = if bytes < RESERVE / 4 { bytes } else { available() };
    if bytes <= free {
        return Ok(());
    }
    let problem = format!("{what} would take {} of memory and {} is free", megabytes(bytes), megabytes(free));
    Err(match remedy(free) {
        Some(remedy) => Error::Fixable(problem, remedy),
        None => Error::Input(format!("{problem}; use less data, or free some memory")),
    })
}

/// Bytes that threads borrow and give back.
pub struct MemoryBudget {
    pub total: u64,
    lent: Mutex<u64>,
    returned: Condvar,
}

pub struct Permit<'a>(&'a MemoryBudget, u64);

impl MemoryBudget {
    pub fn new(total: u64) -> Self {
        Self { total, lent: Mutex::new(0), returned: Condvar::new() }
    }

    /// Waits until `bytes` are free. `None` if they never could be.
    pub fn borrow(&self, bytes: u64) -> Option<Permit<'_>> {
        let room = self.total.checked_sub(bytes)?;
        let lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        *self.returned.wait_while(lent, |lent| *lent > room).unwrap_or_else(PoisonError::into_inner) += bytes;
        Some(Permit(self, bytes))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        *self.0.lent.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.returned.notify_all();
    }
}
