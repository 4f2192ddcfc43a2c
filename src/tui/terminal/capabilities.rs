//! What the terminal can do, from its environment and its replies.

use std::env;
use std::process::Command;

use ratatui::layout::Rect;

use super::input::Reply;
use crate::tui::theme::{Depth, Theme};
use crate::tui::{Images, Options};

/// What drawing needs to know of the terminal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Screen {
    pub area: Rect,
    pub theme: Theme,
    /// How one enlarged picture is drawn. Never `Auto`.
    pub images: Images,
    /// How a page of pictures is drawn.
    pub grid_images: Images,
    /// A cell's width and height in pixels.
    pub cell: (u16, u16),
    pub is_slow: bool,
}

impl Default for Screen {
    fn default() -> Self {
        let (area, theme) = (Rect::new(0, 0, 80, 24), Theme::new(Depth::Indexed, None, false));
        Self {
            area,
            theme,
            images: Images::Blocks,
            grid_images: Images::Blocks,
            cell: (8, 16),
            is_slow: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Host {
    Emulator,
    /// tmux or screen.
    Multiplexer,
    Console,
}

pub struct Capabilities {
    pub has_answered: bool,
    host: Host,
    asked_for: Images,
    found: Option<Images>,
    depth: Depth,
    ascii: bool,
    background: Option<[u8; 3]>,
    cell: (u16, u16),
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

impl Capabilities {
    pub fn from_environment(options: &Options) -> Self {
        let name = variable("TERM");
        let host = match () {
            () if name == "linux" => Host::Console,
            () if name.starts_with("screen") || name.starts_with("tmux") || !variable("TMUX").is_empty() => {
                Host::Multiplexer
            }
            () => Host::Emulator,
        };
        let is_rich = ["256", "kitty", "direct", "ghostty", "alacritty", "foot", "wezterm"]
            .iter()
            .any(|part| name.contains(part));
        let tmux = tmux_features();
        let depth = match () {
            () if !variable("NO_COLOR").is_empty() || name.starts_with("vt") => Depth::None,
            () if host != Host::Console && ["truecolor", "24bit"].contains(&&*variable("COLORTERM")) => {
                Depth::True
            }
            () if tmux.contains("RGB") => Depth::True,
            () if is_rich || name.is_empty() => Depth::Indexed,
            () => Depth::Basic,
        };
        let speaks_iterm = ["LC_TERMINAL", "TERM_PROGRAM"]
            .map(variable)
            .iter()
            .any(|name| name.contains("iTerm") || name.contains("WezTerm"));
        let found = match host {
            Host::Multiplexer => (tmux.starts_with("1 ") && tmux.contains("sixel")).then_some(Images::Sixel),
            Host::Emulator => speaks_iterm.then_some(Images::Iterm),
            Host::Console => None,
        };
        // rxvt's convention: the foreground's and the background's palette numbers.
        let background = ["7", "15"]
            .contains(&variable("COLORFGBG").rsplit(';').next().unwrap_or_default())
            .then_some([255; 3]);
        let ascii = options.ascii || host == Host::Console || name.starts_with("vt");
        Self {
            has_answered: false,
            host,
            asked_for: options.images,
            found,
            depth,
            ascii,
            background,
            cell: Screen::default().cell,
        }
    }

    /// Asked once. The last two are answered by nearly every terminal, and so end the wait.
    pub fn queries(&self) -> Vec<u8> {
        const KITTY: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\";
        const TRUE_COLOUR: &str = "\x1b[38;2;1;2;3m\x1bP$qm\x1b\\\x1b[m";
        const BACKGROUND_AND_CELL: &str = "\x1b]11;?\x1b\\\x1b[16t";
        const ATTRIBUTES_AND_STATUS: &str = "\x1b[c\x1b[5n";
        // A multiplexer would take Kitty's query for a window title, and the console would print it.
        let queries: &[&str] = match self.host {
            Host::Emulator => &[KITTY, TRUE_COLOUR, BACKGROUND_AND_CELL, ATTRIBUTES_AND_STATUS],
            Host::Multiplexer => &[BACKGROUND_AND_CELL, ATTRIBUTES_AND_STATUS],
            Host::Console => &[ATTRIBUTES_AND_STATUS],
        };
        queries.concat().into_bytes()
    }

    pub fn learn(&mut self, reply: &Reply) {
        // tmux claims sixel whether or not the terminal around it has it.
        let is_direct = self.host == Host::Emulator;
        match *reply {
            Reply::Attributes { has_sixel } => {
                self.has_answered = true;
                self.found = self.found.or((has_sixel && is_direct).then_some(Images::Sixel));
            }
            Reply::KittyGraphics if is_direct => self.found = self.found.or(Some(Images::Kitty)),
            Reply::TrueColour if self.depth != Depth::None => self.depth = Depth::True,
            Reply::CellSize(width @ 2..=200, height @ 2..=400) => self.cell = (width, height),
            Reply::Background(colour) => self.background = Some(colour),
            _ => {}
        }
    }

    pub fn screen(&self, area: Rect, is_slow: bool) -> Screen {
        let theme = Theme::new(self.depth, self.background, self.ascii);
        let (images, grid_images) = match (self.asked_for, self.found) {
            (Images::Auto, Some(found)) => (found, if is_slow { Images::as_text(theme) } else { found }),
            (Images::Auto, None) => (Images::as_text(theme), Images::as_text(theme)),
            (Images::Blocks, _) if self.depth == Depth::None => (Images::Ascii, Images::Ascii),
            (asked_for, _) => (asked_for, asked_for),
        };
        Screen { area, theme, images, grid_images, cell: self.cell, is_slow }
    }
}

/// Whether tmux has sixel, then what it can do with the terminal around it. Empty outside tmux.
fn tmux_features() -> String {
    let ask = || {
        Command::new("tmux").args(["display", "-p", "#{sixel_support} #{client_termfeatures}"]).output().ok()
    };
    let answer = (!variable("TMUX").is_empty()).then(ask).flatten();
    answer.map_or(String::new(), |answer| String::from_utf8_lossy(&answer.stdout).into_owned())
}
