//! The one loop: wait for events, update the app, and draw when the link can take a frame.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use crossterm::event::{KeyCode, KeyModifiers};
use perceptui::session::{Handover, Summary};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use super::app::App;
use super::event::{Event, Events, Typed, panic_if_asked};
use super::terminal::Terminal;
use super::{Exit, Options, Start, view};
use crate::signals;

/// The screen would swallow a panic's message, so it waits here until the screen is gone.
static PANIC: Mutex<Option<String>> = Mutex::new(None);

#[derive(Debug, thiserror::Error)]
#[error("the terminal went away")]
struct Hangup;

pub fn run(starts: Vec<Start>, options: &Options) -> Result<Exit> {
    let (sender, receiver) = mpsc::channel();
    let events = Events(sender);
    forward_signals(&events)?;
    // Drawing runs small networks. With a pool of its own it never queues behind training.
    let _own_pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build()?;
    let mut terminal = Terminal::enter(&events, options)?;
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|panic| {
        *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic.to_string());
    }));

    let (mut app, mut has_left) = (None, false);
    let ended = panic::catch_unwind(AssertUnwindSafe(|| {
        let app = app.insert(App::new(events.clone(), options, starts));
        match serve(app, &mut terminal, &receiver, options) {
            Err(cause) if signals::is_remote() && is_hangup(&cause) => {
                // A SIGHUP may come while the terminal is still there.
                has_left = !signals::has_hung_up(io::stdout());
                if has_left {
                    terminal.leave(&receiver);
                }
                carry_on(app, &receiver).map(|()| Some(cause))
            }
            ended => ended.map(|()| None),
        }
    }));
    // Saving comes first and needs no terminal.
    let ended = ended.unwrap_or_else(|_| Err(panic_report()));
    let mut exit = app.map(App::close).unwrap_or_default();
    if !has_left {
        terminal.leave(&receiver);
    }
    panic::set_hook(usual_hook);
    // A hangup that every run has outlasted is no failure.
    let is_cut_short = exit.summaries.iter().any(|summary| !summary.is_complete);
    if let Some(failure) = ended.map_or_else(Some, |hangup| hangup.filter(|_| is_cut_short)) {
        exit.failure = Some(failure);
        exit_after(Duration::from_millis(500), 1);
    } else if !exit.summaries.is_empty() && exit.summaries.iter().all(is_given_up) {
        exit_after(Duration::from_secs(2), 0);
    }
    Ok(exit)
}

fn is_given_up(summary: &Summary) -> bool {
    matches!(summary.handover, Some(Handover::Stopped | Handover::TakenOver))
}

/// The summary must not keep the process alive if the terminal has stopped reading.
fn exit_after(patience: Duration, code: i32) {
    std::thread::spawn(move || {
        std::thread::sleep(patience);
        std::process::exit(code);
    });
}

/// The terminal may also show that it has gone by failing a call, before any event says so.
fn is_hangup(cause: &anyhow::Error) -> bool {
    cause.is::<Hangup>() || (cause.is::<io::Error>() && signals::has_hung_up(io::stdout()))
}

/// Trains with no screen, until every run has come to rest.
fn carry_on(app: &mut App, receiver: &Receiver<Event>) -> Result<()> {
    app.carry_on();
    loop {
        app.refresh();
        if app.is_done() {
            return Ok(());
        }
        match receiver.recv()? {
            Event::Signal(SIGINT | SIGTERM) => bail!("stopped by a signal"),
            Event::Panicked => return Err(panic_report()),
            _ => {}
        }
    }
}

fn panic_report() -> anyhow::Error {
    anyhow!(
        "this is a bug: {}",
        PANIC.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default()
    )
}

fn forward_signals(events: &Events) -> Result<()> {
    let endings = signals::endings();
    let mut signals = Signals::new(endings.iter().chain(&[SIGWINCH, SIGTSTP, SIGCONT]))?;
    events.spawn("signals", move |events| {
        for signal in &mut signals {
            // Once the loop is gone, everything has been saved. Runs may still be on their way to being detached.
            if !events.send(Event::Signal(signal)) && endings.contains(&signal) && signal != SIGHUP {
                std::process::exit(1);
            }
        }
    });
    Ok(())
}

fn serve(
    app: &mut App,
    terminal: &mut Terminal,
    receiver: &Receiver<Event>,
    options: &Options,
) -> Result<()> {
    /// How often a progress bar moves.
    const TICK: Duration = Duration::from_millis(100);
    let frame_time = Duration::from_secs(1) / options.fps;
    // Whether the screen is out of date, and whether the user is waiting to see that.
    let (mut is_stale, mut is_urgent) = (true, true);
    let mut next_tick = Instant::now();
    panic_if_asked();
    loop {
        let now = Instant::now();
        app.screen = terminal.screen();
        if app.is_waiting() && now >= next_tick {
            (is_stale, next_tick) = (true, now + TICK);
        }
        is_stale |= app.refresh();
        if app.wants_to_quit {
            return Ok(());
        }
        let frame_due =
            terminal.next_frame(if is_urgent || app.is_at_rest() { None } else { Some(frame_time) });
        if (is_stale || terminal.is_behind()) && frame_due.is_some_and(|due| due <= now) {
            terminal.draw(|buffer| view::draw(app, buffer));
            (is_stale, is_urgent) = (false, false);
            continue;
        }

        let frame_due = frame_due.filter(|_| is_stale || terminal.is_behind());
        let deadline = [frame_due, app.is_waiting().then_some(next_tick), terminal.input_deadline()]
            .into_iter()
            .flatten()
            .min();
        let first = match deadline {
            Some(deadline) => receiver.recv_timeout(deadline.saturating_duration_since(now)).ok(),
            None => receiver.recv().ok(),
        };
        let screen_before = terminal.screen();
        let mut keys = Vec::new();
        for event in first.into_iter().chain(receiver.try_iter()) {
            match event {
                Event::Input(bytes) => keys.extend(terminal.read(&bytes)),
                Event::Signal(SIGWINCH) => terminal.resized(),
                Event::Signal(SIGTSTP) => terminal.suspend(receiver)?,
                Event::Signal(SIGCONT) => terminal.take_over()?,
                Event::Signal(SIGHUP) | Event::TerminalGone => bail!(Hangup),
                Event::Signal(_) => bail!("stopped by a signal"),
                Event::Panicked => return Err(panic_report()),
                Event::Wake => {}
            }
        }
        keys.extend(terminal.read(&[]));
        if !keys.is_empty() || terminal.screen() != screen_before {
            (is_stale, is_urgent) = (true, true);
        }
        for typed in keys {
            let key = match typed {
                Typed::Key(key) => key,
                Typed::Edit(edit) => {
                    app.popup.iter_mut().for_each(|popup| popup.apply(&edit));
                    continue;
                }
            };
            if (key.code, key.modifiers) == (KeyCode::Char('z'), KeyModifiers::CONTROL) {
                terminal.suspend(receiver)?;
            } else {
                app.press(key);
            }
            if app.wants_to_quit {
                return Ok(());
            }
        }
    }
}
