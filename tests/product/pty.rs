//! A pseudo-terminal with the program on one side, and an emulator that a test can read on the other.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Instant;

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::home::PATIENCE;

/// What the emulator says to the query for its attributes. One that says nothing answers nothing.
pub const PLAIN: &str = "\x1b[?62c";
pub const KITTY: &str = "\x1b_Gi=31;OK\x1b\\\x1b[?62c";
pub const SIXEL: &str = "\x1b[6;20;10t\x1b[?62;4c";
pub const SILENT: &str = "";

pub struct Pty {
    master: Option<File>,
    pub child: Child,
    emulator: vt100::Parser,
    attributes: &'static str,
    /// All that the program has written.
    pub output: Vec<u8>,
}

impl Pty {
    pub fn open(command: Command, attributes: &'static str) -> Self {
        Self::with_control(command, attributes, true)
    }

    /// A terminal that does not control the program sends it no SIGHUP.
    #[expect(unsafe_code, reason = "the child must take the terminal between fork and exec")]
    pub fn with_control(mut command: Command, attributes: &'static str, controls: bool) -> Self {
        // By its bits, since not every system has a name for it here.
        let close_on_exec = OpenptFlags::from_bits_retain(OFlags::CLOEXEC.bits());
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | close_on_exec).unwrap();
        grantpt(&master).and(unlockpt(&master)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = File::from(
            rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap(),
        );
        tcsetwinsize(&master, Winsize { ws_row: 30, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        let take_terminal = move || {
            rustix::process::setsid()?;
            Ok(if controls { rustix::process::ioctl_tiocsctty(rustix::stdio::stdin()) } else { Ok(()) }?)
        };
        // SAFETY: the closure makes two system calls and touches no lock or allocator.
        let child = unsafe { command.pre_exec(take_terminal) }.spawn().unwrap();
        Self {
            master: Some(master.into()),
            child,
            emulator: vt100::Parser::new(30.try_into().unwrap(), 100.try_into().unwrap(), 0),
            attributes,
            output: Vec::new(),
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        let _ = self.master.as_ref().unwrap().write_all(keys.as_bytes());
        self
    }

    /// Reads what has come, and answers the queries in it. Returns whether anything had.
    fn pump(&mut self) -> bool {
        let Some(mut master) = self.master.as_ref() else { return false };
        let mut bytes = vec![0; 1 << 16];
        let is_ready = poll(
            &mut [PollFd::new(master, PollFlags::IN)],
            Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 }),
        ) == Ok(1);
        let length = if is_ready { master.read(&mut bytes).unwrap_or(0) } else { 0 };
        let asked = |output: &[u8], from: usize, query: &str| {
            memmem::find_iter(&output[from.saturating_sub(query.len() - 1)..], query.as_bytes()).count()
        };
        let from = self.output.len();
        self.emulator.process(&bytes[..length]);
        self.output.extend(&bytes[..length]);
        if self.attributes != SILENT {
            self.send(
                &(self.attributes.repeat(asked(&self.output, from, "\x1b[c"))
                    + &"\x1b[0n".repeat(asked(&self.output, from, "\x1b[5n"))),
            );
        }
        length > 0
    }

    pub fn screen(&self) -> String {
        self.emulator.screen().contents().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    }

    pub fn count(&self, bytes: &str) -> usize {
        memmem::find_iter(&self.output, bytes.as_bytes()).count()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !is_so(self) {
            assert!(Instant::now() < deadline, "waited in vain for {what}:\n{}", self.screen());
            self.pump();
        }
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |pty| pty.screen().contains(text))
    }

    /// Waits until nothing has come for a while.
    pub fn rest(&mut self) -> &mut Self {
        self.until("a rest", |pty| (0..30).all(|_| !pty.pump()))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.emulator.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        tcsetwinsize(
            self.master.as_ref().unwrap(),
            Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 },
        )
        .unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    pub fn hang_up(&mut self) -> &mut Self {
        self.master = None;
        self
    }

    pub fn is_restored(&self) -> bool {
        let (screen, modes) =
            (self.emulator.screen(), tcgetattr(self.master.as_ref().unwrap()).unwrap().local_modes);
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// Waits for the program to end with this code, leaving the terminal as it found it.
    #[track_caller]
    pub fn ends_with(&mut self, code: i32) -> &mut Self {
        self.until("the end", |pty| pty.child.try_wait().unwrap().is_some());
        while self.pump() {}
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.screen());
        assert!(self.master.is_none() || self.is_restored());
        self
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
