//! A lock between processes, which ends with its process however that ends.
//!
//! It is an `flock` where the file system has that. On NFS without its lock daemon, and on Lustre, each
//! process instead puts down a claim file in its own name, and has the lock if it then sees no other.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use crate::files;

/// Nothing here can see the processes of another host, so its claim lapses unless it is renewed.
const LEASE: Duration = Duration::from_mins(10);

#[derive(Debug)]
pub struct Lock {
    /// The locked file, or the claim. It goes when the lock does.
    path: PathBuf,
    file: File,
}

pub fn host() -> String {
    System::host_name().unwrap_or_default()
}

impl Lock {
    /// `None` if another process has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().create(true).append(true).open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) if files::is_unsupported(&cause) => {
                    let _ = fs::remove_file(path);
                    return Self::claim(path);
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
            // The last holder may have deleted the file since it was opened here.
            let own = file.metadata()?.ino();
            if fs::metadata(path).is_ok_and(|named| named.ino() == own) {
                return Ok(Some(Self { path: path.to_owned(), file }));
            }
        }
    }

    /// `None` if another process has it for longer than `patience`.
    pub fn take(path: &Path, patience: Duration) -> io::Result<Option<Self>> {
        let deadline = Instant::now() + patience;
        loop {
            match Self::try_take(path)? {
                None if Instant::now() < deadline => pause(),
                taken => return Ok(taken),
            }
        }
    }

    /// Whether any process has it, this one included.
    pub fn is_held(path: &Path) -> bool {
        match File::open(path).map(|file| file.try_lock_shared()) {
            Ok(Ok(())) => false,
            Ok(Err(TryLockError::WouldBlock)) => true,
            _ => live_claims(path).next().is_some(),
        }
    }

    /// Tells other hosts that this process is still there.
    pub fn renew(&self) {
        if files::age(&self.path).is_some_and(|age| age > LEASE / 20) {
            let _ = self.file.set_modified(std::time::SystemTime::now());
        }
    }

    fn claim(path: &Path) -> io::Result<Option<Self>> {
        let process = std::process::id();
        let name = format!("{}{process}.{}.{}", claim_prefix(path), started(process).unwrap_or(0), host());
        let own = path.with_file_name(name);
        let lock = match File::create_new(&own) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            created => Self { file: created?, path: own },
        };
        let is_alone = live_claims(path).all(|claim| claim == lock.path);
        Ok(is_alone.then_some(lock))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The wait between two tries. It differs by process, so that two that gave way to each other part.
pub fn pause() {
    std::thread::sleep(Duration::from_micros(10_000 + u64::from(std::process::id() % 16) * 700));
}

fn claim_prefix(path: &Path) -> String {
    format!("{}.", path.file_name().unwrap_or_default().to_string_lossy())
}

/// When a living process of this host began, in seconds. It tells the process from a later one of its number.
fn started(process: u32) -> Option<u64> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(process));
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, nothing);
    system
        .process(id)
        .filter(|found| found.status() != ProcessStatus::Zombie)
        .map(sysinfo::Process::start_time)
}

/// The claims to the lock at `path`. Those of processes that have ended are deleted on the way.
fn live_claims(path: &Path) -> impl Iterator<Item = PathBuf> {
    let prefix = claim_prefix(path);
    files::names_in(files::folder_of(path)).filter_map(move |name| {
        let mut parts = name.strip_prefix(&prefix)?.splitn(3, '.');
        let (process, start) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let claim = path.with_file_name(&name);
        let is_live = if parts.next()? == host() {
            // The time is worked out from the clock, which may have been adjusted a little.
            started(process).is_some_and(|now| now.abs_diff(start) <= 2)
        } else {
            files::age(&claim).is_some_and(|age| age < LEASE)
        };
        if !is_live {
            let _ = fs::remove_file(&claim);
        }
        is_live.then_some(claim)
    })
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_claim_counts_only_while_its_own_process_lives() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.lock");
        let put = |owner: String| File::create(folder.path().join(format!("run.lock.{owner}"))).unwrap();

        put(format!("{}.12345.{}", std::process::id(), host()));
        let own = Lock::claim(&path).unwrap().expect("an earlier process had this number");
        assert!(Lock::is_held(&path) && Lock::claim(&path).unwrap().is_none());
        drop(own);

        let foreign = put("7.12345.another.host".into());
        assert!(Lock::claim(&path).unwrap().is_none());
        foreign.set_modified(SystemTime::now() - 2 * LEASE).unwrap();
        assert!(Lock::claim(&path).unwrap().is_some());
        assert_eq!(files::names_in(folder.path()).count(), 0);
    }
}
