//! What tmux says of our pane and of the terminal around it. A program in a pane is not told when it is
//! hidden, or attached from another terminal, so tmux is asked again and again.

use std::env;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::tui::event::Events;

/// The `client` ones are of the terminal that was used last.
const FORMATS: [&str; 13] = [
    "#{session_attached}",
    "#{client_pid}",
    "#{client_termtype}",
    "#{client_termfeatures}",
    "#{client_utf8}",
    "#{client_written}",
    "#{client_discarded}",
    "#{sixel_support}",
    "#{allow-passthrough}",
    "#{window_active}",
    "#{window_zoomed_flag}",
    "#{pane_active}",
    "#{pane_in_mode}",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pane {
    /// `None` while the session is detached.
    pub client: Option<Client>,
    pub allows_passthrough: bool,
    /// tmux drops the passthrough of a pane that is hidden or in copy mode.
    pub is_visible: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Client {
    pub process: u64,
    /// The terminal's answer to XTVERSION.
    pub version: String,
    pub has_true_colour: bool,
    /// Whether both it and tmux have sixel.
    pub has_sixel: bool,
    /// The bytes that tmux has queued for it, and those it threw away because the terminal fell behind.
    pub written: u64,
    pub discarded: u64,
}

impl Pane {
    /// `None` outside tmux.
    pub fn ask() -> Option<Self> {
        env::var_os("TMUX").filter(|socket| !socket.is_empty())?;
        let mut command = Command::new("tmux");
        command.args(["display-message", "-p"]);
        if let Some(pane) = env::var_os("TMUX_PANE") {
            command.arg("-t").arg(pane);
        }
        Self::parse(&String::from_utf8_lossy(&command.arg(FORMATS.join("|")).output().ok()?.stdout))
    }

    fn parse(answer: &str) -> Option<Self> {
        let values: Vec<&str> = answer.trim_end().split('|').collect();
        let [attached, process, version, features, utf8, written, discarded, sixel, passthrough, pane @ ..] =
            <[&str; FORMATS.len()]>::try_from(values).ok()?;
        let [is_current, is_zoomed, is_active, is_in_mode] = pane.map(|flag| !["", "0"].contains(&flag));
        let number = |text: &str| text.parse().unwrap_or(0);
        let has = |feature| features.split(',').any(|each| each == feature);
        let client = (number(attached) > 0).then(|| Client {
            process: number(process),
            version: version.into(),
            has_true_colour: has("RGB"),
            has_sixel: sixel == "1" && has("sixel"),
            written: number(written),
            discarded: number(discarded),
        });
        Some(Self {
            is_visible: client.is_some() && is_current && (is_active || !is_zoomed) && !is_in_mode,
            // tmux 3.3 says 1. Without UTF-8 it would draw the placeholders as underscores.
            allows_passthrough: ["1", "on", "all"].contains(&passthrough) && utf8 == "1",
            client,
        })
    }
}

/// Asks on a thread of its own, and wakes the event loop with each answer.
pub struct Watcher {
    delays: Sender<Duration>,
    answers: Receiver<Pane>,
}

impl Watcher {
    /// How often it asks when nothing is waiting for the answer.
    pub const INTERVAL: Duration = Duration::from_secs(2);

    pub fn start(events: &Events) -> Self {
        let ((delays, requests), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        events.spawn("tmux", move |events| {
            while let Ok(mut delay) = requests.recv() {
                loop {
                    match requests.recv_timeout(delay) {
                        Ok(newer) => delay = newer,
                        Err(RecvTimeoutError::Timeout) => break,
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
                let _ = outbox.send(Pane::ask().unwrap_or_default());
                events.wake();
            }
        });
        let watcher = Self { delays, answers };
        watcher.ask_after(Self::INTERVAL);
        watcher
    }

    /// Asks once, in place of any question that is still waiting.
    pub fn ask_after(&self, delay: Duration) {
        let _ = self.delays.send(delay);
    }

    pub fn take_answer(&self) -> Option<Pane> {
        self.answers.try_iter().last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pane_is_hidden_by_another_window_a_zoom_copy_mode_or_a_detach() {
        let is_visible = |attached: &str, pane: &str| {
            let answer = format!("{attached}|7|kitty(0.41.1)|RGB,title|1|900|0||1|{pane}\n");
            Pane::parse(&answer).unwrap().is_visible
        };
        assert!(is_visible("1", "1|0|0|0") && is_visible("2", "1|1|1|0"));
        for (attached, pane) in [("1", "0|0|1|0"), ("1", "1|1|0|0"), ("1", "1|0|1|1"), ("0", "1|0|1|0")] {
            assert!(!is_visible(attached, pane), "{attached} {pane}");
        }
        assert_eq!(Pane::parse(""), None);
    }
}
