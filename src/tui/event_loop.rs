//! The one loop: wait for events, update the app, and draw when the link can take a frame.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use crossterm::event::{KeyCode, KeyModifiers};
use signal_hook::consts::{SIGCONT, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use super::app::App;
use super::event::{Event, Events, Typed, panic_if_asked};
use super::terminal::Terminal;
use super::{Exit, Options, Start, view};
use crate::signals;

/// The screen would swallow a panic's message, so it waits here until the screen is gone.
static PANIC: Mutex<Option<String>> = Mutex::new(None);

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

    let mut app = None;
    let ended = panic::catch_unwind(AssertUnwindSafe(|| {
        serve(app.insert(App::new(events.clone(), options, starts)), &mut terminal, &receiver, options)
    }));
    let ended = ended.unwrap_or_else(|_| Err(panic_report()));
    // Saving comes first and needs no terminal.
    let mut exit = app.map(App::close).unwrap_or_default();
    terminal.leave(&receiver);
    panic::set_hook(usual_hook);
    if let Err(failure) = ended {
        exit.failure = Some(failure);
        // The summary must not keep the process alive if the terminal has stopped reading.
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(500));
            std::process::exit(1);
        });
    }
    Ok(exit)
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
            // Once the loop is gone, everything has been saved.
            if !events.send(Event::Signal(signal)) && endings.contains(&signal) {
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
                Event::Signal(_) => bail!("stopped by a signal"),
                Event::TerminalGone => bail!("the terminal went away"),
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
