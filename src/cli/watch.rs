//! Watching over a job on the command line: its progress bar, and the signals that end it.

use std::io::{self, IsTerminal, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use perceptui::progress::Progress;
use perceptui::text::printable;
use signal_hook::consts::SIGHUP;

use crate::signals;
use crate::wording::PRETRAINED_OFFER;

const TICK: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Flags {
    interrupted: Arc<AtomicBool>,
    /// An SSH link has dropped, which stops only the printing.
    link_dropped: Arc<AtomicBool>,
}

/// From the first call on, signals only raise these.
fn flags() -> &'static Flags {
    static FLAGS: OnceLock<Flags> = OnceLock::new();
    FLAGS.get_or_init(|| {
        let flags = Flags::default();
        for signal in signals::endings() {
            let is_link = signal == SIGHUP && signals::is_remote();
            let flag = if is_link { &flags.link_dropped } else { &flags.interrupted };
            let _ = signal_hook::flag::register(signal, flag.clone());
        }
        flags
    })
}

/// Raised by a signal, or when a local terminal goes.
pub fn interrupted() -> &'static AtomicBool {
    &flags().interrupted
}

/// Also stops when the terminal vanishes with no signal, unless the run is meant to outlive it.
pub fn interrupt_on_hangup() {
    if stdout().is_terminal() && !signals::ignores_hangups() && !signals::is_remote() {
        thread::spawn(|| {
            while !signals::has_hung_up(stdout()) {
                thread::sleep(2 * TICK);
            }
            interrupted().store(true, Relaxed);
        });
    }
}

/// Takes it for no failure that nothing can be printed once an SSH link has dropped.
pub fn unless_link_dropped(printed: io::Result<()>) -> io::Result<()> {
    let is_terminal_gone =
        |cause: &io::Error| signals::is_remote() && cause.raw_os_error() == Some(libc::EIO);
    match printed {
        Err(cause) if is_terminal_gone(&cause) || flags().link_dropped.load(Relaxed) => Ok(()),
        printed => printed,
    }
}

/// Runs `job` behind a progress bar, which shows only on a terminal and only if the job is slow.
pub fn with_bar<T>(job: impl FnOnce(&Progress) -> T) -> T {
    watch(false, job)
}

/// As [`with_bar`], for data that will be trained on: signals cancel it, and photos get the offer.
pub fn before_training<T>(job: impl FnOnce(&Progress) -> T) -> T {
    watch(true, job)
}

fn watch<T>(will_train: bool, job: impl FnOnce(&Progress) -> T) -> T {
    let (progress, interrupted) = (&Progress::default(), will_train.then(interrupted));
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {msg:18}")
                .expect("a fixed template");
            let bar = ProgressBar::new(1000).with_style(style.progress_chars("=> "));
            let (mut has_offered, mut ticks_since_interrupt) = (!will_train, 0);
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if interrupted.is_some_and(|flag| flag.load(Relaxed)) {
                    progress.cancel();
                    ticks_since_interrupt += 1;
                    // A job that waits on a pipe or a server never sees that it was cancelled.
                    if ticks_since_interrupt > 5 {
                        bar.finish_and_clear();
                        std::process::exit(1);
                    }
                }
                let Some(stage) = progress.stage() else { continue };
                if stage.is_raw_photos && !std::mem::replace(&mut has_offered, true) {
                    bar.println(format!("--features mobilenet: {PRETRAINED_OFFER}"));
                }
                bar.set_prefix(printable(&stage.title).into_owned());
                bar.set_message(
                    stage.time_left().map_or(String::new(), |left| format!("{} left", HumanDuration(left))),
                );
                bar.set_position((stage.share() * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job(progress)
    })
}
