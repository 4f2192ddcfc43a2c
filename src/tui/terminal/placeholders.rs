//! Kitty's Unicode placeholders, which `viuer` lacks. The picture goes through tmux unseen, and the terminal
//! draws it wherever special characters stand. To tmux those are text, so it moves and hides them itself.

use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;

use super::graphics::{Placement, Print};

const PLACEHOLDER: char = '\u{10eeee}';
/// The protocol's combining marks for the numbers from 0 on: the first 129 of them.
#[rustfmt::skip]
const DIACRITICS: &[RangeInclusive<u32>] = &[
    0x305..=0x305, 0x30d..=0x30e, 0x310..=0x310, 0x312..=0x312, 0x33d..=0x33f, 0x346..=0x346, 0x34a..=0x34c,
    0x350..=0x352, 0x357..=0x357, 0x35b..=0x35b, 0x363..=0x36f, 0x483..=0x487, 0x592..=0x595, 0x597..=0x599,
    0x59c..=0x5a1, 0x5a8..=0x5a9, 0x5ab..=0x5ac, 0x5af..=0x5af, 0x5c4..=0x5c4, 0x610..=0x617, 0x657..=0x65b,
    0x65d..=0x65e, 0x6d6..=0x6dc, 0x6df..=0x6e2, 0x6e4..=0x6e4, 0x6e7..=0x6e8, 0x6eb..=0x6ec, 0x730..=0x730,
    0x732..=0x733, 0x735..=0x736, 0x73a..=0x73a, 0x73d..=0x73d, 0x73f..=0x741, 0x743..=0x743, 0x745..=0x745,
    0x747..=0x747, 0x749..=0x74a, 0x7eb..=0x7f1, 0x7f3..=0x7f3, 0x816..=0x819, 0x81b..=0x823, 0x825..=0x827,
    0x829..=0x82d,
];
const MOST_ROWS: u16 = 129;
/// The most base64 that one command may hold.
const CHUNK: usize = 4096;
/// tmux drops a passthrough of more than a megabyte.
const COMMANDS_A_PASSTHROUGH: usize = 200;

fn diacritics() -> impl Iterator<Item = char> {
    DIACRITICS.iter().cloned().flatten().filter_map(char::from_u32)
}

/// An image's number in the terminal, which all panes share. Its middle bytes are zero, since they would
/// need true colour, and tmux may round that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageId {
    /// The highest byte, written as a diacritic.
    owner: u8,
    /// The lowest byte, written as one of the 256 colours.
    colour: u8,
}

impl ImageId {
    /// Avoids the first 16 colours, which have other spellings.
    pub fn new(pane: u32, serial: u32) -> Self {
        Self { owner: (1 + pane % 127) as u8, colour: (16 + serial % 240) as u8 }
    }

    fn number(self) -> u32 {
        u32::from_be_bytes([self.owner, 0, 0, self.colour])
    }

    /// What frees the image. The commands that delete by position do not reach it.
    pub fn deletion(self) -> Vec<u8> {
        passthrough(&[format!("a=d,d=I,i={},q=2", self.number())])
    }
}

/// Graphics commands, wrapped for tmux with their escapes doubled.
fn passthrough(commands: &[String]) -> Vec<u8> {
    let mut bytes = b"\x1bPtmux;".to_vec();
    for command in commands {
        let _ = write!(bytes, "\x1b\x1b_G{command}\x1b\x1b\\");
    }
    bytes.extend(b"\x1b\\");
    bytes
}

/// How many of these bytes tmux passes on.
pub fn unwrapped_length(wrapped: &[u8]) -> usize {
    let count = |part: &str| memchr::memmem::find_iter(wrapped, part).count();
    wrapped.len() - count("\x1bPtmux;") * "\x1bPtmux;\x1b\\".len() - count("\x1b\x1b")
}

/// A picture with what the protocol calls a virtual placement.
pub struct VirtualPicture {
    pub id: ImageId,
    area: Rect,
    print: Print,
    transmission: OnceLock<Vec<u8>>,
}

impl VirtualPicture {
    pub fn new(id: ImageId, placement: &Placement, cell: (u16, u16)) -> Self {
        let area = Rect { height: placement.area.height.min(MOST_ROWS), ..placement.area };
        Self { id, area, print: Print::new(placement, cell), transmission: OnceLock::new() }
    }

    /// Only the first cell of a row says where it is, and the others follow on. tmux sends a cell again
    /// for each mark, so marking them all would take ten times the bytes.
    pub fn draw_placeholders(&self, buffer: &mut Buffer) {
        let [first_column, owner] =
            [0, self.id.owner].map(|number| diacritics().nth(number.into()).expect("an owner is below 128"));
        for (cells, row) in self.area.rows().zip(diacritics()) {
            for position in cells.positions() {
                let cell = &mut buffer[position];
                cell.reset();
                cell.set_char(PLACEHOLDER).set_fg(Color::Indexed(self.id.colour));
            }
            buffer[cells.as_position()].set_symbol(&String::from_iter([
                PLACEHOLDER,
                row,
                first_column,
                owner,
            ]));
        }
    }

    /// Encoded at the first call. It asks for no reply, which tmux would type into the active pane.
    pub fn transmission(&self) -> &[u8] {
        self.transmission.get_or_init(|| {
            let (mut pixels, mut png) = (self.print.sized(), Vec::new());
            // The two lowest bits can hardly be seen, and are noise that would not compress.
            pixels.iter_mut().for_each(|channel| *channel &= !3);
            let encoder =
                PngEncoder::new_with_quality(&mut png, CompressionType::Level(3), FilterType::Adaptive);
            pixels.write_with_encoder(encoder).expect("a picture can be encoded in memory");
            let (text, Rect { width, height, .. }) = (BASE64_STANDARD.encode(png), self.area);
            let first = format!("a=T,U=1,f=100,i={},c={width},r={height},", self.id.number());
            let command = |start: usize| {
                let (keys, end) = (if start == 0 { &first } else { "" }, text.len().min(start + CHUNK));
                format!("{keys}q=2,m={};{}", u8::from(end < text.len()), &text[start..end])
            };
            let commands: Vec<String> = (0..text.len()).step_by(CHUNK).map(command).collect();
            // Few passthroughs, so that tmux does not drop a part of a picture.
            commands.chunks(COMMANDS_A_PASSTHROUGH).flat_map(passthrough).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use image::RgbImage;
    use xxhash_rust::xxh3::xxh3_64;

    use super::*;
    use crate::tui::Images;

    fn virtual_picture(picture: &RgbImage, area: Rect) -> VirtualPicture {
        let placement = Placement { area, picture: Arc::new(picture.clone()), images: Images::Kitty };
        VirtualPicture::new(ImageId::new(1, 26), &placement, (10, 20))
    }

    #[test]
    fn each_row_starts_with_its_number_its_column_and_the_high_byte_of_the_id() {
        let mut buffer = Buffer::empty(Rect::new(0, 0, 4, 3));
        virtual_picture(&RgbImage::new(40, 80), Rect::new(1, 1, 2, 2)).draw_placeholders(&mut buffer);
        let row = |y| (0..4).map(|x| buffer[(x, y)].symbol()).collect::<String>();
        assert_eq!(row(1), " \u{10eeee}\u{305}\u{305}\u{30e}\u{10eeee} ");
        assert_eq!(row(2), " \u{10eeee}\u{30d}\u{305}\u{30e}\u{10eeee} ");
        assert_eq!(buffer[(2, 2)].fg, Color::Indexed(42));
        assert_eq!(diacritics().count(), usize::from(MOST_ROWS));
    }

    #[test]
    fn a_large_picture_comes_whole_out_of_the_limits_of_tmux_and_kitty() {
        let noise = RgbImage::from_fn(700, 500, |x, y| {
            let [red, green, blue, ..] = xxh3_64(&(x << 16 | y).to_le_bytes()).to_le_bytes();
            [red, green, blue].map(|channel| channel & !3).into()
        });
        let picture = virtual_picture(&noise, Rect::new(0, 0, 140, 50));
        let wrapped = str::from_utf8(picture.transmission()).unwrap();
        let parts: Vec<&str> = wrapped.split("\x1bPtmux;").skip(1).collect();
        assert!(parts.len() > 1 && parts.iter().all(|part| part.len() < 1 << 20));
        let unwrap = |part: &&str| part.strip_suffix("\x1b\\").unwrap().replace("\x1b\x1b", "\x1b");
        let passed_on: String = parts.iter().map(unwrap).collect();
        assert_eq!(unwrapped_length(picture.transmission()), passed_on.len());

        let (keys, chunks): (Vec<&str>, Vec<&str>) =
            passed_on.split_terminator("\x1b\\").map(|command| command.split_once(';').unwrap()).unzip();
        assert_eq!(keys[0], "\x1b_Ga=T,U=1,f=100,i=33554474,c=140,r=50,q=2,m=1");
        assert_eq!((keys[1], keys[keys.len() - 1]), ("\x1b_Gq=2,m=1", "\x1b_Gq=2,m=0"));
        assert!(chunks.iter().all(|chunk| chunk.len() <= 4096));
        let png = BASE64_STANDARD.decode(chunks.concat()).unwrap();
        assert!(image::load_from_memory(&png).unwrap().into_rgb8() == noise);
    }
}
