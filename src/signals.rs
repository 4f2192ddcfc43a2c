//! What ends the program from outside: a signal, or a terminal that is no longer there.

use std::ffi::c_int;
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

/// Whether the program was started under `nohup`.
#[expect(unsafe_code, reason = "no safe wrapper reads a signal's disposition")]
pub fn ignores_hangups() -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether the program runs over SSH, where a terminal that vanishes is a dropped link and no wish to stop.
pub fn is_remote() -> bool {
    std::env::var_os("SSH_CONNECTION").is_some_and(|connection| !connection.is_empty())
}

/// The signals on which a run is saved and the program ends. Over SSH, training outlasts SIGHUP.
pub fn endings() -> Vec<c_int> {
    if ignores_hangups() { vec![SIGINT, SIGTERM] } else { vec![SIGINT, SIGTERM, SIGHUP] }
}

/// Makes a save that passes `ulimit -f` fail like one on a full disk, instead of killing the run.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default());
}

pub fn has_hung_up(terminal: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&terminal, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok() && watched[0].revents().contains(PollFlags::HUP)
}
