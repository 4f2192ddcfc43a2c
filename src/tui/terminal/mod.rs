//! The terminal: taking it over and giving it back, reading its keys, and sending it frames.
//!
//! Reading and writing each have a thread, so a terminal that is silent, slow or gone holds up
//! nothing else. `crossterm`'s own reader is not used: it hides the replies to queries, and spins
//! for ever once the terminal has gone.

mod capabilities;
mod graphics;
mod input;
mod link;
mod painter;
mod passthrough;
mod placeholders;
mod tmux;
mod viuer_setup;
mod writer;

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, queue, style, terminal};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub use self::capabilities::Screen;
use self::capabilities::{ASK_CELL, Capabilities};
pub use self::graphics::Placement;
use self::input::{Input, InputParser, Reply};
use self::link::Link;
use self::painter::Painter;
use self::passthrough::Passthrough;
use self::tmux::{Pane, Watcher};
pub use self::viuer_setup::allow_iterm;
use self::writer::{Output, Writer};
use super::event::{Event, Events, Typed};
use super::{Images, Options};

/// How long the first frame waits for the terminal to describe itself. A later reply still counts.
const FIRST_FRAME_PATIENCE: Duration = Duration::from_millis(40);
/// How long a reply may take before the terminal is held to be silent.
const REPLY_PATIENCE: Duration = Duration::from_secs(3);

pub struct Terminal {
    capabilities: Capabilities,
    decoder: InputParser,
    link: Link,
    painter: Painter,
    passthrough: Passthrough,
    /// `None` outside tmux.
    tmux: Option<Watcher>,
    writer: Writer,
    area: Rect,
    asked_at: Instant,
}

/// Standard input, unless data is piped into that.
fn keyboard() -> io::Result<File> {
    let stdin = io::stdin();
    if stdin.is_terminal() { Ok(stdin.as_fd().try_clone_to_owned()?.into()) } else { File::open("/dev/tty") }
}

pub fn has_keyboard() -> bool {
    keyboard().is_ok()
}

impl Terminal {
    pub fn enter(events: &Events, options: &Options) -> io::Result<Self> {
        let mut keyboard = keyboard()?;
        let pane = Pane::ask();
        let mut terminal = Self {
            tmux: pane.is_some().then(|| Watcher::start(events)),
            capabilities: Capabilities::from_environment(
                options.images,
                options.ascii,
                pane.unwrap_or_default(),
            ),
            passthrough: Passthrough::new(),
            decoder: InputParser::default(),
            link: Link::default(),
            painter: Painter::default(),
            writer: Writer::start(events),
            area: Rect::default(),
            asked_at: Instant::now(),
        };
        terminal.take_over()?;
        terminal.writer.send(Output::of(terminal.capabilities.queries()));
        terminal.link.sent(0, false, Instant::now());
        events.spawn("keyboard", move |events| {
            let mut bytes = [0; 4096];
            loop {
                match keyboard.read(&mut bytes) {
                    Ok(length @ 1..) => _ = events.send(Event::Input(bytes[..length].to_vec())),
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                    _ => return events.send(Event::TerminalGone),
                }
            }
        });
        Ok(terminal)
    }

    /// At the start, and whenever the process goes on after being stopped.
    pub fn take_over(&mut self) -> io::Result<()> {
        // A shell may have changed the modes meanwhile, and `crossterm` would not set them twice.
        disable_raw_mode()?;
        enable_raw_mode()?;
        let mut bytes = Vec::new();
        queue!(bytes, EnterAlternateScreen, cursor::Hide, terminal::DisableLineWrap, EnableBracketedPaste)?;
        self.writer.send(Output::of(bytes));
        self.resized();
        Ok(())
    }

    pub fn resized(&mut self) {
        let size = terminal::window_size().ok().filter(|size| size.columns > 0 && size.rows > 0);
        self.area =
            size.as_ref().map_or(Rect::new(0, 0, 80, 24), |size| Rect::new(0, 0, size.columns, size.rows));
        if let Some(size) = size {
            self.capabilities.learn_window(&size);
        }
        // The font may have changed, and the terminal's word counts for more than the window's size.
        if self.capabilities.tells_cell_size() {
            self.send(Output::of(ASK_CELL.into()));
        }
        self.painter.forget();
    }

    /// Gives the terminal back as it was.
    pub fn leave(&mut self, events: &Receiver<Event>) {
        let mut bytes = [self.painter.clear_pictures(), self.passthrough.clear()].concat();
        // GNU screen and mosh may have no alternate screen, and would leave the last frame behind.
        let _ =
            queue!(bytes, style::ResetColor, terminal::Clear(terminal::ClearType::All), cursor::MoveTo(0, 0));
        let _ = queue!(
            bytes,
            DisableBracketedPaste,
            terminal::EnableLineWrap,
            cursor::Show,
            LeaveAlternateScreen
        );
        self.writer.send(Output::of(bytes));
        // A reply that is still on its way would be typed into the shell.
        let is_known = self.link.answers;
        let deadline = if is_known {
            Instant::now() + Duration::from_millis(900)
        } else {
            self.asked_at + REPLY_PATIENCE / 3
        };
        let deadline = deadline.max(Instant::now() + Duration::from_millis(100));
        while (self.writer.is_busy() || self.link.is_awaited())
            && let Ok(event) = events.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            && Instant::now() < deadline
            && !crate::signals::has_hung_up(io::stdout())
        {
            if let Event::Input(bytes) = event {
                self.decode(&bytes);
            }
        }
        let _ = disable_raw_mode();
    }

    /// Ctrl-Z. Returns when the shell lets the process go on.
    pub fn suspend(&mut self, events: &Receiver<Event>) -> io::Result<()> {
        self.leave(events);
        self.link.abandon();
        signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
        self.take_over()
    }

    pub fn screen(&self) -> Screen {
        self.capabilities.screen(self.area, self.link.is_slow())
    }

    /// What was typed among `bytes`. Call it with none whenever the loop wakes: it then gives up on a
    /// sequence that has waited too long, and takes tmux's news.
    pub fn read(&mut self, bytes: &[u8]) -> Vec<Typed> {
        self.follow_tmux();
        self.decode(bytes)
    }

    fn follow_tmux(&mut self) {
        let Some(tmux) = self.tmux.as_ref().filter(|_| !self.writer.is_busy()) else { return };
        let Some(pane) = tmux.take_answer() else { return };
        self.capabilities.learn_pane(&pane);
        if let Some(output) = self.passthrough.advance(&pane, Instant::now()) {
            self.writer.send(output);
        }
        tmux.ask_after(self.passthrough.next_question(Instant::now()));
    }

    fn decode(&mut self, bytes: &[u8]) -> Vec<Typed> {
        let (now, cell) = (Instant::now(), self.capabilities.cell());
        let inputs = match bytes {
            [] if self.input_deadline().is_some_and(|deadline| deadline <= now) => self.decoder.give_up(),
            [] => Vec::new(),
            _ => self.decoder.feed(bytes, now),
        };
        let mut keys = Vec::new();
        for input in inputs {
            match input {
                Input::Typed(typed) => keys.push(typed),
                Input::Reply(Reply::Arrived) => self.link.arrived(now),
                Input::Reply(reply) => self.capabilities.learn(reply),
            }
        }
        if self.capabilities.cell() != cell {
            self.painter.forget();
        }
        keys
    }

    /// When to call [`Self::read`] though nothing has come.
    pub fn input_deadline(&self) -> Option<Instant> {
        // A lone escape is the Esc key, unless it may be the start of a reply that was split.
        let patience = match (self.link.is_awaited(), self.link.answers) {
            (true, true) => 250,
            (true, false) if self.asked_at.elapsed() < REPLY_PATIENCE => 600,
            _ => 40,
        };
        self.decoder.deadline(Duration::from_millis(patience))
    }

    /// When a frame may be sent: `spacing` after the last if nobody is waiting for it. `None` while
    /// the writer is busy, which wakes the loop when it is done.
    pub fn next_frame(&self, spacing: Option<Duration>) -> Option<Instant> {
        let awaits_first_reply = !self.link.answers && !self.capabilities.has_answered;
        let earliest = self.asked_at + if awaits_first_reply { FIRST_FRAME_PATIENCE } else { Duration::ZERO };
        (!self.writer.is_busy())
            .then(|| self.link.next_frame(spacing).map_or(earliest, |due| due.max(earliest)))
    }

    /// Whether the terminal shows less than was last drawn.
    pub fn is_behind(&self) -> bool {
        self.painter.is_behind()
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer) -> Vec<Placement>) {
        let (screen, mut buffer) = (self.screen(), Buffer::empty(self.area));
        let is_virtual = |each: &Placement| each.images == Images::Kitty && self.capabilities.is_tmux();
        let (virtuals, placements) = draw(&mut buffer).into_iter().partition(is_virtual);
        let is_new_page = self.passthrough.place(virtuals, screen.cell, &mut buffer, Instant::now());
        if let Some(output) = self.painter.paint(buffer, placements, &screen) {
            self.send(output);
        }
        if let Some(tmux) = self.tmux.as_ref().filter(|_| is_new_page) {
            tmux.ask_after(self.passthrough.next_question(Instant::now()));
        }
    }

    /// Sends it, and keeps track of when it arrives.
    fn send(&mut self, mut output: Output) {
        output.asks_status = self.link.answers;
        let picture_bytes: usize = output.pictures.iter().map(graphics::Print::bytes).sum();
        self.link.sent(output.bytes.len() + picture_bytes, picture_bytes > 0, Instant::now());
        self.writer.send(output);
    }
}
