//! Telling `viuer` which protocol to use, without letting it ask the real terminal.
//!
//! Its own detection has no timeout and eats keys, and its options can only turn a protocol off.
//! But it asks once and remembers. So it is made to ask while standard input and output are a
//! private pseudo-terminal that already holds the answer. This leans on the internals of the pinned
//! version, and the tests of each protocol on a pty guard it.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::stdio::{dup2_stdin, dup2_stdout};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use crate::tui::Images;

/// Kitty graphics, but not through temporary files, for which every print would read the keyboard.
const KITTY_ANSWER: &[u8] = b"\x1b_Gi=31;OK\x1b\\\x1b[?62;c\x1b_Gi=31;EBADF\x1b\\";
const SIXEL_ANSWER: &[u8] = b"\x1b[?62;4;c";

/// Whether `viuer` will now print in this protocol.
pub fn force_protocol(images: Images) -> bool {
    static KITTY: OnceLock<bool> = OnceLock::new();
    static SIXEL: OnceLock<bool> = OnceLock::new();
    match images {
        Images::Kitty => *KITTY.get_or_init(|| {
            answered(KITTY_ANSWER, || viuer::get_kitty_support() == viuer::KittySupport::Remote)
        }),
        Images::Sixel => *SIXEL.get_or_init(|| answered(SIXEL_ANSWER, viuer::is_sixel_supported)),
        _ => viuer::is_iterm_supported(),
    }
}

/// `viuer` allows the iTerm protocol only if one of three variables names a terminal that has it.
/// This is the one that our own detection does not read. Call it before any other thread starts.
#[expect(unsafe_code, reason = "the environment is the only way to tell viuer")]
pub fn allow_iterm() {
    // SAFETY: the caller has started no thread that could read the environment.
    unsafe { std::env::set_var("KONSOLE_VERSION", "perceptui") }
}

fn answered(answer: &[u8], detect: fn() -> bool) -> bool {
    let stage = || -> io::Result<bool> {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let slave =
            rustix::fs::open(ptsname(&master, Vec::new())?, OFlags::RDWR | OFlags::NOCTTY, Mode::empty())?;
        let mut modes = tcgetattr(&slave)?;
        modes.make_raw();
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        rustix::io::write(&master, answer)?;

        let (stdin, stdout) =
            (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
        let is_detected = dup2_stdin(&slave).and(dup2_stdout(&slave)).is_ok() && detect();
        let _ = io::stdout().flush();
        dup2_stdin(stdin).and(dup2_stdout(stdout))?;
        Ok(is_detected)
    };
    stage().unwrap_or(false)
}
