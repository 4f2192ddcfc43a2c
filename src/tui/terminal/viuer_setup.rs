//! Telling `viuer` which protocol to use, without letting it ask the real terminal.
//!
//! Its own detection has no timeout and eats keys, and its options can only turn a protocol off.
//! But it asks once and remembers. So it is made to ask while standard input and output are a
//! private pseudo-terminal that already holds the answer. This leans on the internals of the pinned
//! version, and the tests of each protocol on a pty guard it.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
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
/// We go by the terminal's replies instead, so one of them is always set. Call it before any other thread starts.
#[expect(unsafe_code, reason = "the environment is the only way to tell viuer")]
pub fn allow_iterm() {
    // SAFETY: the caller has started no thread that could read the environment.
    unsafe { std::env::set_var("KONSOLE_VERSION", "perceptui") }
}

/// The program's side of a terminal that has given this answer and discards whatever is written to it.
fn private_terminal(answer: &[u8]) -> io::Result<OwnedFd> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    let mut modes = tcgetattr(&slave)?;
    modes.make_raw();
    tcsetattr(&slave, OptionalActions::Now, &modes)?;
    rustix::io::write(&master, answer)?;
    // `viuer` calls `tcsetattr(TCSADRAIN)` after its query, and macOS then waits until the query has
    // been read. The thread ends when the other side is closed.
    let drain = move || io::copy(&mut File::from(master), &mut io::sink());
    std::thread::Builder::new().name("drain".into()).spawn(drain)?;
    Ok(slave)
}

fn answered(answer: &[u8], detect: fn() -> bool) -> bool {
    let stage = || -> io::Result<bool> {
        let slave = private_terminal(answer)?;
        let (stdin, stdout) =
            (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
        let is_detected = dup2_stdin(&slave).and(dup2_stdout(&slave)).is_ok() && detect();
        let _ = io::stdout().flush();
        dup2_stdin(stdin).and(dup2_stdout(stdout))?;
        Ok(is_detected)
    };
    stage().unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::time::Duration;

    use super::*;

    /// Linux does not wait in `tcsetattr`, but it does in a write that is larger than the buffer.
    #[test]
    fn what_is_written_to_the_private_terminal_is_read_and_its_answer_stays() {
        let (done, result) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let (mut terminal, mut answer) = (File::from(private_terminal(b"yes").unwrap()), [0; 3]);
            terminal.write_all(&vec![b'?'; 1 << 20]).unwrap();
            tcsetattr(&terminal, OptionalActions::Drain, &tcgetattr(&terminal).unwrap()).unwrap();
            terminal.read_exact(&mut answer).unwrap();
            done.send(answer)
        });
        assert_eq!(result.recv_timeout(Duration::from_mins(2)), Ok(*b"yes"));
    }
}
