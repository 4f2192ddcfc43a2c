//! What the terminal can do, from its environment and its replies.

use std::env;

use crossterm::terminal::WindowSize;
use ratatui::layout::Rect;

use super::input::Reply;
use super::tmux::Pane;
use crate::tui::Images;
use crate::tui::theme::{Depth, Theme};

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

/// What the terminal has said of itself. Variables outlive the terminal that set them, under mosh or a
/// multiplexer, so only these choose how pictures are drawn.
#[derive(Default)]
struct Claims {
    /// Its answer to XTVERSION, such as `kitty(0.41.1)`.
    version: String,
    has_kitty: bool,
    has_sixel: bool,
    cell: Option<(u16, u16)>,
}

pub struct Capabilities {
    pub has_answered: bool,
    host: Host,
    asked_for: Images,
    claims: Claims,
    /// As it was when a terminal was last attached.
    pane: Pane,
    depth: Depth,
    ascii: bool,
    background: Option<[u8; 3]>,
    /// A cell's size by the kernel's record of the window.
    window_cell: Option<(u16, u16)>,
}

pub const ASK_CELL: &str = "\x1b[16t";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The numbers in an answer to XTVERSION, if it is from this program.
fn version_of(program: &str, answer: &str) -> Option<Vec<u32>> {
    let numbers = answer.strip_prefix(program)?.split(|character: char| !character.is_ascii_digit());
    Some(numbers.filter_map(|number| number.parse().ok()).collect())
}

/// There is no query for Unicode placeholders, and some terminals have Kitty's protocol without them.
fn has_placeholders(version: &str) -> bool {
    version.starts_with("ghostty")
        || version_of("kitty", version).is_some_and(|numbers| numbers >= vec![0, 28])
}

fn plausible(cell: (u16, u16)) -> Option<(u16, u16)> {
    matches!(cell, (2..=200, 2..=400)).then_some(cell)
}

impl Capabilities {
    pub fn from_environment(asked_for: Images, ascii: bool, pane: Pane) -> Self {
        let (name, has_tmux) = (variable("TERM"), !variable("TMUX").is_empty());
        let is_gnu_screen = !variable("STY").is_empty() || (name.starts_with("screen") && !has_tmux);
        let host = match () {
            () if name == "linux" => Host::Console,
            () if is_gnu_screen || has_tmux || name.starts_with("tmux") => Host::Multiplexer,
            () => Host::Emulator,
        };
        let is_rich = ["256", "kitty", "direct", "ghostty", "alacritty", "foot", "wezterm"]
            .iter()
            .any(|part| name.contains(part));
        let has_true_colour = ["truecolor", "24bit"].contains(&&*variable("COLORTERM"))
            || pane.client.as_ref().is_some_and(|client| client.has_true_colour);
        let depth = match () {
            () if !variable("NO_COLOR").is_empty() || name.starts_with("vt") => Depth::None,
            // GNU screen 4 inherits the variable, and reads the numbers of a true colour as attributes.
            () if has_true_colour && is_gnu_screen => Depth::Indexed,
            () if has_true_colour && host != Host::Console => Depth::True,
            () if is_rich || name.is_empty() => Depth::Indexed,
            () => Depth::Basic,
        };
        // rxvt's convention: the foreground's and the background's palette numbers.
        let background = ["7", "15"]
            .contains(&variable("COLORFGBG").rsplit(';').next().unwrap_or_default())
            .then_some([255; 3]);
        Self {
            has_answered: false,
            host,
            asked_for,
            claims: Claims::default(),
            pane,
            depth,
            ascii: ascii || host == Host::Console || name.starts_with("vt"),
            background,
            window_cell: None,
        }
    }

    /// Asked once. The last two are answered by nearly every terminal, and so end the wait.
    pub fn queries(&self) -> Vec<u8> {
        const VERSION: &str = "\x1b[>q";
        const KITTY: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\";
        const TRUE_COLOUR: &str = "\x1b[38;2;1;2;3m\x1bP$qm\x1b\\\x1b[m";
        const BACKGROUND: &str = "\x1b]11;?\x1b\\";
        const ATTRIBUTES_AND_STATUS: &str = "\x1b[c\x1b[5n";
        // A multiplexer would take Kitty's query for a window title, and the console would print it.
        let queries: &[&str] = match self.host {
            Host::Emulator => &[VERSION, KITTY, TRUE_COLOUR, BACKGROUND, ASK_CELL, ATTRIBUTES_AND_STATUS],
            Host::Multiplexer => &[VERSION, BACKGROUND, ASK_CELL, ATTRIBUTES_AND_STATUS],
            Host::Console => &[ATTRIBUTES_AND_STATUS],
        };
        queries.concat().into_bytes()
    }

    pub fn learn(&mut self, reply: Reply) {
        match reply {
            Reply::Attributes { has_sixel } => (self.has_answered, self.claims.has_sixel) = (true, has_sixel),
            Reply::Version(version) => self.claims.version = version,
            Reply::KittyGraphics => self.claims.has_kitty = true,
            Reply::TrueColour if self.depth != Depth::None => self.depth = Depth::True,
            Reply::CellSize(width, height) => self.claims.cell = plausible((width, height)),
            Reply::Background(colour) => self.background = Some(colour),
            _ => {}
        }
    }

    pub fn learn_window(&mut self, size: &WindowSize) {
        // Windows' ssh client gives every window this size.
        let is_made_up = (size.width, size.height) == (640, 480);
        self.window_cell =
            plausible((size.width / size.columns, size.height / size.rows)).filter(|_| !is_made_up);
    }

    pub fn learn_pane(&mut self, pane: &Pane) {
        if pane.client.is_some() {
            self.pane = pane.clone();
        }
    }

    pub fn tells_cell_size(&self) -> bool {
        self.claims.cell.is_some()
    }

    pub fn cell(&self) -> (u16, u16) {
        self.claims.cell.or(self.window_cell).unwrap_or(Screen::default().cell)
    }

    /// Whether it is tmux that reads our output, and not something else that runs inside tmux.
    pub fn is_tmux(&self) -> bool {
        self.claims.version.starts_with("tmux")
    }

    /// A placeholder names its picture by its colour.
    fn can_pass_through(&self) -> bool {
        self.pane.allows_passthrough && self.depth != Depth::None
    }

    fn best_protocol(&self) -> Option<Images> {
        let Claims { ref version, has_kitty, has_sixel, .. } = self.claims;
        if self.is_tmux() {
            // tmux claims sixel whether or not the terminal around it has it.
            let client = self.pane.client.as_ref()?;
            let has_kitty = self.can_pass_through() && has_placeholders(&client.version);
            return has_kitty.then_some(Images::Kitty).or(client.has_sixel.then_some(Images::Sixel));
        }
        // So does zellij before 0.45, which it writes as 4500.
        let is_old_zellij = version_of("Zellij", version).is_some_and(|numbers| numbers < vec![4500]);
        match () {
            () if self.host != Host::Emulator || is_old_zellij => None,
            () if version.starts_with("iTerm2") || version.starts_with("WezTerm") => Some(Images::Iterm),
            () if has_kitty => Some(Images::Kitty),
            () => has_sixel.then_some(Images::Sixel),
        }
    }

    pub fn screen(&self, area: Rect, is_slow: bool) -> Screen {
        let theme = Theme::new(self.depth, self.background, self.ascii);
        let text = Images::as_text(theme);
        let is_kitty_blocked = self.host == Host::Multiplexer && !(self.is_tmux() && self.can_pass_through());
        let (images, grid_images) = match (self.asked_for, self.best_protocol()) {
            (Images::Auto, Some(best)) => (best, if is_slow { text } else { best }),
            (Images::Auto, None) => (text, text),
            (Images::Kitty, _) if is_kitty_blocked => (text, text),
            (Images::Blocks, _) if self.depth == Depth::None => (Images::Ascii, Images::Ascii),
            (asked_for, _) => (asked_for, asked_for),
        };
        Screen { area, theme, images, grid_images, cell: self.cell(), is_slow }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_measured_by_the_reply_or_else_by_a_window_that_is_not_from_windows_ssh() {
        let mut capabilities = Capabilities::from_environment(Images::Auto, false, Pane::default());
        let mut cell_after = |(width, height), reply: Option<Reply>| {
            reply.into_iter().for_each(|reply| capabilities.learn(reply));
            capabilities.learn_window(&WindowSize { columns: 160, rows: 40, width, height });
            capabilities.cell()
        };
        assert_eq!(cell_after((1440, 720), None), (9, 18));
        assert_eq!(cell_after((640, 480), None), Screen::default().cell);
        assert_eq!(cell_after((640, 480), Some(Reply::CellSize(10, 20))), (10, 20));
        assert_eq!(cell_after((1440, 720), None), (10, 20));
    }
}
