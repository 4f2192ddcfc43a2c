//! Colours by role. Views draw in true colour and Unicode; [`Theme::adapt`] then fits the frame to
//! what the terminal has.

use perceptui::text::is_unprintable;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    /// Sixteen colours.
    Basic,
    /// 256.
    Indexed,
    True,
}

/// One hue: for a dark background, for an unknown one, for a light one, and among the sixteen.
#[derive(Clone, Copy)]
struct Hue([u32; 3], Color);

// Okabe and Ito's palette, which people with any kind of colour blindness can tell apart.
const ORANGE: Hue = Hue([0xf0_a830, 0xd7_8700, 0xb3_6200], Color::Yellow);
const BLUE: Hue = Hue([0x56_b4e9, 0x2f_97dc, 0x00_68b0], Color::Cyan);
const GREEN: Hue = Hue([0x2f_c49a, 0x00_a87e, 0x00_7d5c], Color::Green);
const PINK: Hue = Hue([0xe0_8fc0, 0xcc_6fa7, 0xa8_407f], Color::Magenta);
const YELLOW: Hue = Hue([0xe8_dc55, 0xa8_a000, 0x7d_7400], Color::LightYellow);
const RED: Hue = Hue([0xff_7050, 0xe8_5430, 0xc4_3510], Color::LightRed);
const VIOLET: Hue = Hue([0xa0_98ff, 0x87_78f0, 0x5a_48c8], Color::LightBlue);
const GREY: Hue = Hue([0x92_9aa8, 0x85_8585, 0x66_6c76], Color::Reset);
const FAINT: Hue = Hue([0x4a_5160, 0x6c_6c6c, 0xb2_b6be], Color::DarkGray);
const CLASSES: [Hue; 8] = [ORANGE, BLUE, GREEN, PINK, YELLOW, VIOLET, RED, GREY];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub depth: Depth,
    pub ascii: bool,
    background: Option<[u8; 3]>,
}

pub fn brightness([red, green, blue]: [u8; 3]) -> f32 {
    (0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)) / 255.0
}

/// From purple at 0 through red and orange to yellow at 1. It grows brighter all the way, so it can be
/// read without telling the hues apart.
pub fn heat_colour(heat: f32) -> [u8; 3] {
    const STOPS: [[u8; 3]; 5] =
        [[60, 20, 110], [130, 35, 130], [215, 65, 85], [252, 150, 25], [255, 245, 110]];
    let place = heat.clamp(0.0, 1.0) * (STOPS.len() - 1) as f32;
    mix(STOPS[place as usize], STOPS[place.ceil() as usize], place.fract())
}

pub fn mix(from: [u8; 3], to: [u8; 3], share: f32) -> [u8; 3] {
    [0, 1, 2].map(|channel| {
        (f32::from(from[channel]) + share * (f32::from(to[channel]) - f32::from(from[channel]))).round() as u8
    })
}

impl Theme {
    pub fn new(depth: Depth, background: Option<[u8; 3]>, ascii: bool) -> Self {
        Self { depth, ascii, background }
    }

    pub fn is_light(self) -> bool {
        self.background.is_some_and(|colour| brightness(colour) > 0.5)
    }

    fn channels(self, hue: Hue) -> [u8; 3] {
        let [_, channels @ ..] =
            hue.0[self.background.map_or(1, |_| 2 * usize::from(self.is_light()))].to_be_bytes();
        channels
    }

    fn ink(self, hue: Hue) -> Style {
        Style::new().fg(if self.depth == Depth::Basic { hue.1 } else { self.channels(hue).into() })
    }

    /// Labels, units and hints.
    pub fn muted(self) -> Style {
        self.ink(GREY)
    }

    /// Borders, axes and what is past.
    pub fn faint(self) -> Style {
        if self.depth == Depth::None { Style::new().add_modifier(Modifier::DIM) } else { self.ink(FAINT) }
    }

    /// Keys, the cursor and whatever is chosen.
    pub fn accent(self) -> Style {
        self.ink(VIOLET).add_modifier(Modifier::BOLD)
    }

    pub fn selected(self) -> Style {
        self.accent().add_modifier(Modifier::REVERSED)
    }

    pub fn train(self) -> Style {
        self.ink(GREEN)
    }

    pub fn test(self) -> Style {
        self.ink(PINK)
    }

    pub fn right(self) -> Style {
        self.ink(BLUE)
    }

    pub fn wrong(self) -> Style {
        self.ink(RED)
    }

    pub fn notice(self) -> Style {
        self.ink(ORANGE)
    }

    pub fn class(self, class: usize) -> Style {
        self.ink(CLASSES[class % CLASSES.len()])
    }

    /// A faint background for a class's region, where the terminal can show one.
    pub fn region(self, class: usize) -> Option<Color> {
        let background = self.background?;
        match self.depth {
            Depth::True => Some(mix(background, self.channels(CLASSES[class % CLASSES.len()]), 0.13).into()),
            // The 256 colours have no faint tints, only greys.
            Depth::Indexed => Some(mix(background, [128; 3], [0.06, 0.2, 0.13][class % 3]).into()),
            _ => None,
        }
    }

    /// A background for a table's cell that is `strength` of the way to right or to wrong.
    pub fn heat(self, is_right: bool, strength: f32) -> Style {
        let hue = if is_right { BLUE } else { RED };
        match self.background.filter(|_| self.depth >= Depth::Indexed) {
            Some(background) => {
                Style::new().bg(mix(background, self.channels(hue), 0.08 + 0.47 * strength).into())
            }
            None => {
                self.ink(hue).add_modifier(if strength > 0.5 { Modifier::BOLD } else { Modifier::empty() })
            }
        }
    }

    /// A value from −1 to 1 as a colour: that of class 0 below zero, and of class 1 above.
    pub fn signed(self, value: f32) -> [u8; 3] {
        if !self.has_blocks() {
            // More ink is a higher value, on any background.
            return [(127.5 + 127.5 * if self.is_light() { -value } else { value }) as u8; 3];
        }
        let zero = if self.is_light() { [240; 3] } else { [28; 3] };
        mix(zero, self.channels(CLASSES[usize::from(value > 0.0)]), value.abs().min(1.0))
    }

    /// Whether pictures can be drawn in coloured blocks, and not only by the ink of each character.
    pub fn has_blocks(self) -> bool {
        !self.ascii && self.depth >= Depth::Indexed
    }

    pub fn adapt(self, buffer: &mut Buffer) {
        let fit = |colour: Color| match (colour, self.depth) {
            (_, Depth::None) => Color::Reset,
            (Color::Rgb(red, green, blue), Depth::Indexed) => {
                Color::Indexed(ansi_colours::ansi256_from_rgb([red, green, blue]))
            }
            (Color::Rgb(red, green, blue), Depth::Basic) => {
                let [red, green, blue] = [red, green, blue].map(|channel| u8::from(channel > 110));
                Color::Indexed(red | green << 1 | blue << 2)
            }
            _ => colour,
        };
        for cell in &mut buffer.content {
            (cell.fg, cell.bg) = (fit(cell.fg), fit(cell.bg));
            if cell.symbol().contains(is_unprintable) {
                cell.set_char('?');
            } else if let Some(plain) = cell.symbol().chars().next().filter(|_| self.ascii).and_then(in_ascii)
            {
                cell.set_char(plain);
            }
        }
    }
}

/// The stand-in for each character that the views draw with. Users' own words stay as they are.
fn in_ascii(character: char) -> Option<char> {
    Some(match character {
        '─' | '╌' | '−' | '–' | '▔' => '-',
        '━' | '▄' | '▅' => '=',
        '│' | '┃' | '┊' | '▕' | '▏' => '|',
        '▁' | '▂' | '▃' => '_',
        '\u{2500}'..='\u{257f}' | '✓' => '+',
        '\u{2580}'..='\u{259f}' => '#',
        '·' | '…' => '.',
        '✗' | '×' => 'x',
        '★' => '@',
        '→' | '▶' | '›' => '>',
        '←' | '‹' => '<',
        '↑' | '▲' => '^',
        '●' | '○' => 'O',
        '⊗' => 'X',
        '↓' | '▾' => 'v',
        '²' => '2',
        'π' => 'p',
        '\u{2800}'..='\u{28ff}' => {
            let dots = u32::from(character);
            match (dots & 0x1b != 0, dots & 0xe4 != 0) {
                (true, true) => ':',
                (true, false) => '\'',
                _ => '.',
            }
        }
        _ => return None,
    })
}
