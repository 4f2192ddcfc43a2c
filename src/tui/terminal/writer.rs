//! The thread that writes to the terminal, and so the only one that a stalled terminal can block.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Sender};

use crossterm::queue;
use crossterm::terminal::{BeginSynchronizedUpdate, EndSynchronizedUpdate};

use super::graphics::Print;
use super::placeholders::VirtualPicture;
use crate::tui::event::{Event, Events};

const ASK_STATUS: &[u8] = b"\x1b[5n";

pub struct Output {
    pub bytes: Vec<u8>,
    /// Printed after the bytes.
    pub pictures: Vec<Print>,
    /// Sent after the bytes, through tmux. Encoding them here keeps it off the event loop.
    pub transmissions: Vec<Arc<VirtualPicture>>,
    /// A frame is shown all at once.
    pub is_frame: bool,
    pub asks_status: bool,
}

impl Output {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { bytes, pictures: Vec::new(), transmissions: Vec::new(), is_frame: false, asks_status: false }
    }

    fn deliver(self) -> io::Result<()> {
        let (mut stdout, mut bytes) = (io::stdout(), Vec::new());
        if self.is_frame {
            queue!(bytes, BeginSynchronizedUpdate)?;
        }
        bytes.extend(self.bytes);
        self.transmissions.iter().for_each(|picture| bytes.extend(picture.transmission()));
        for picture in &self.pictures {
            stdout.write_all(&std::mem::take(&mut bytes))?;
            stdout.flush()?;
            picture.print();
        }
        if self.is_frame {
            queue!(bytes, EndSynchronizedUpdate)?;
        }
        bytes.extend(if self.asks_status { ASK_STATUS } else { &[] });
        stdout.write_all(&bytes)?;
        stdout.flush()
    }
}

pub struct Writer {
    outputs: Sender<Output>,
    waiting: Arc<AtomicUsize>,
}

impl Writer {
    pub fn start(events: &Events) -> Self {
        let (outputs, inbox) = mpsc::channel::<Output>();
        let waiting = Arc::new(AtomicUsize::new(0));
        let left = waiting.clone();
        events.spawn("writer", move |events| {
            for output in inbox {
                // If one parcel panics, the one that restores the terminal must still go out.
                let event = match std::panic::catch_unwind(|| output.deliver()) {
                    Ok(Ok(())) => Event::Wake,
                    Ok(Err(_)) => Event::TerminalGone,
                    Err(_) => Event::Panicked,
                };
                left.fetch_sub(1, SeqCst);
                events.send(event);
            }
        });
        Self { outputs, waiting }
    }

    pub fn send(&self, output: Output) {
        self.waiting.fetch_add(1, SeqCst);
        let _ = self.outputs.send(output);
    }

    pub fn is_busy(&self) -> bool {
        self.waiting.load(SeqCst) > 0
    }
}
