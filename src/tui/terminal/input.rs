//! The terminal's bytes as keys and as replies to queries, however they are split or delayed.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::tui::event::{Edit, Typed};

const ESCAPE: u8 = 0x1b;
const CTRL_C: u8 = 0x03;
/// How long the rest of a sequence may take once it has clearly begun.
const SEQUENCE_PATIENCE: Duration = Duration::from_secs(3);
/// In bytes: as long as a path can be. The rest of a paste is dropped.
const LONGEST_PASTE: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Typed(Typed),
    Reply(Reply),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The answer to a status query: everything sent before it has arrived.
    Arrived,
    Attributes {
        has_sixel: bool,
    },
    /// The terminal's name and version.
    Version(String),
    KittyGraphics,
    TrueColour,
    /// Width and height in pixels.
    CellSize(u16, u16),
    Background([u8; 3]),
}

#[derive(Default)]
pub struct InputParser {
    parser: vte::Parser,
    reader: Reader,
    last_byte_at: Option<Instant>,
}

#[derive(Default)]
struct Reader {
    inputs: Vec<Input>,
    /// The sequence under way. The parser keeps no text of the ones that Kitty sends.
    sequence: Vec<u8>,
    /// `ESC O` came, so the next letter is an arrow.
    is_shifted: bool,
    /// The next key was pressed with Alt.
    has_alt: bool,
    /// The text of the bracketed paste under way.
    paste: Option<String>,
}

impl InputParser {
    pub fn feed(&mut self, bytes: &[u8], now: Instant) -> Vec<Input> {
        self.last_byte_at = Some(now);
        // Should a paste never end, Ctrl-C still works. One within pasted text does not come alone.
        if bytes == [CTRL_C] {
            self.reader.paste = None;
        }
        for (place, &byte) in bytes.iter().enumerate() {
            let starts_no_sequence = self.reader.sequence == [ESCAPE] && !b"[]_PO\\".contains(&byte);
            // Alt sends an escape in the same write as its key.
            if starts_no_sequence && place > 0 && !matches!(byte, ESCAPE | CTRL_C) {
                self.reader.sequence.clear();
                self.reader.has_alt = true;
            }
            if starts_no_sequence || byte == CTRL_C {
                self.reset();
            }
            if byte == ESCAPE {
                self.reader.end_string();
            }
            if byte == ESCAPE || !self.reader.sequence.is_empty() {
                self.reader.sequence.push(byte);
            }
            self.parser.advance(&mut self.reader, &[byte]);
        }
        std::mem::take(&mut self.reader.inputs)
    }

    /// When to [`Self::give_up`], if a sequence is unfinished.
    pub fn deadline(&self, escape_patience: Duration) -> Option<Instant> {
        let patience = match self.reader.sequence.len() {
            0 => return None,
            // A link may stall in the middle of a paste, and the rest must not become keys.
            _ if self.reader.paste.is_some() => return None,
            1 => escape_patience,
            _ => SEQUENCE_PATIENCE,
        };
        Some(self.last_byte_at? + patience)
    }

    pub fn give_up(&mut self) -> Vec<Input> {
        self.reset();
        std::mem::take(&mut self.reader.inputs)
    }

    fn reset(&mut self) {
        if self.reader.sequence == [ESCAPE] {
            self.reader.key(KeyCode::Esc);
        }
        self.reader.sequence.clear();
        self.parser = vte::Parser::new();
    }
}

impl Reader {
    fn key(&mut self, key: impl Into<KeyEvent>) {
        let (key, has_alt) = (key.into(), std::mem::take(&mut self.has_alt));
        let typed = match (&mut self.paste, key.code) {
            (Some(text), code) => {
                let character = match code {
                    KeyCode::Char(character) if key.modifiers.is_empty() => Some(character),
                    KeyCode::Enter | KeyCode::Tab => Some(' '),
                    _ => None,
                };
                return text.extend(character.filter(|_| text.len() < LONGEST_PASTE));
            }
            _ if !has_alt => Typed::Key(key),
            // As in readline. Other keys do nothing with Alt.
            (_, KeyCode::Char('b') | KeyCode::Left) => Typed::Edit(Edit::WordBack),
            (_, KeyCode::Char('f') | KeyCode::Right) => Typed::Edit(Edit::WordForward),
            (_, KeyCode::Backspace) => Typed::Edit(Edit::DeleteWordBack),
            (_, KeyCode::Char('d')) => Typed::Edit(Edit::DeleteWordForward),
            _ => return,
        };
        self.inputs.push(Input::Typed(typed));
    }

    fn end_paste(&mut self) {
        self.is_shifted = false;
        let paste = self.paste.take().map(|text| Edit::Paste(text.trim().to_owned()));
        self.inputs.extend(paste.map(|paste| Input::Typed(Typed::Edit(paste))));
    }

    fn reply(&mut self, reply: Reply) {
        self.inputs.push(Input::Reply(reply));
    }

    /// An escape ends any string that was under way.
    fn end_string(&mut self) {
        let text = String::from_utf8_lossy(self.sequence.get(1..).unwrap_or_default()).replace(':', ";");
        if text.starts_with("_G") && text.ends_with(";OK") {
            self.reply(Reply::KittyGraphics);
        } else if text.starts_with("P1$r") && text.contains(";1;2;3") {
            self.reply(Reply::TrueColour);
        } else if let Some(version) = text.strip_prefix("P>|") {
            self.reply(Reply::Version(version.into()));
        }
        self.sequence.clear();
    }

    fn cursor_key(&mut self, letter: char) {
        self.key(match letter {
            'A' => KeyCode::Up,
            'B' => KeyCode::Down,
            'C' => KeyCode::Right,
            'D' => KeyCode::Left,
            'H' => KeyCode::Home,
            'F' => KeyCode::End,
            'Z' => KeyCode::BackTab,
            _ => return,
        });
    }
}

impl vte::Perform for Reader {
    fn print(&mut self, character: char) {
        self.sequence.clear();
        match character {
            _ if std::mem::take(&mut self.is_shifted) => {
                self.cursor_key(character);
            }
            '\x7f' => self.key(KeyCode::Backspace),
            _ => self.key(KeyCode::Char(character)),
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' | b'\n' => self.key(KeyCode::Enter),
            b'\t' => self.key(KeyCode::Tab),
            0x08 | 0x7f => self.key(KeyCode::Backspace),
            1..=26 => self.key(KeyEvent::new(KeyCode::Char((b'a' + byte - 1).into()), KeyModifiers::CONTROL)),
            _ => self.has_alt = false,
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, byte: u8) {
        self.sequence.clear();
        self.is_shifted = byte == b'O';
    }

    fn csi_dispatch(&mut self, parameters: &vte::Params, marks: &[u8], _: bool, letter: char) {
        self.sequence.clear();
        let numbers: Vec<u16> = parameters.iter().map(|parameter| parameter[0]).collect();
        match (marks, letter, &numbers[..]) {
            (b"?", 'c', [_, features @ ..]) => {
                self.reply(Reply::Attributes { has_sixel: features.contains(&4) });
            }
            (b"", 'n', [0]) => self.reply(Reply::Arrived),
            (b"", 't', &[6, height, width]) => self.reply(Reply::CellSize(width, height)),
            (b"", '~', [200]) => _ = self.paste.get_or_insert_default(),
            (b"", '~', [201]) => self.end_paste(),
            (b"", 'C' | 'D', [1, 3]) => {
                self.has_alt = true;
                self.cursor_key(letter);
            }
            (b"", '~', [1 | 7, ..]) => self.key(KeyCode::Home),
            (b"", '~', [3, ..]) => self.key(KeyCode::Delete),
            (b"", '~', [4 | 8, ..]) => self.key(KeyCode::End),
            (b"", '~', [5, ..]) => self.key(KeyCode::PageUp),
            (b"", '~', [6, ..]) => self.key(KeyCode::PageDown),
            (b"", ..) => self.cursor_key(letter),
            _ => {}
        }
    }

    fn osc_dispatch(&mut self, parameters: &[&[u8]], ends_with_bell: bool) {
        if ends_with_bell {
            self.sequence.clear();
        }
        let [b"11", colour] = parameters else { return };
        let channel = |digits: &str| u8::from_str_radix(digits.get(..2)?, 16).ok();
        let channels = String::from_utf8_lossy(colour)
            .split([':', '/'])
            .skip(1)
            .map(channel)
            .collect::<Option<Vec<u8>>>();
        if let Some(&[red, green, blue, ..]) = channels.as_deref() {
            self.reply(Reply::Background([red, green, blue]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(code: KeyCode) -> Input {
        Input::Typed(Typed::Key(code.into()))
    }

    fn edit(edit: Edit) -> Input {
        Input::Typed(Typed::Edit(edit))
    }

    #[test]
    fn keys_survive_among_replies_wherever_the_bytes_are_split() {
        let bytes = "a\x1b_Gi=31;OK\x1b\\é\x1b]11;rgb:ffff/8080/0000\x1b\\\x1b[6;20;10t\x1bOA\x1bP1$r0;38:2::1:2:3m\x1b\\\x1b[?62;4c\x1b[6~\x1b[0n\x1bP>|tmux 3.5a\x1b\\q";
        let expected = [
            key(KeyCode::Char('a')),
            Input::Reply(Reply::KittyGraphics),
            key(KeyCode::Char('é')),
            Input::Reply(Reply::Background([255, 128, 0])),
            Input::Reply(Reply::CellSize(10, 20)),
            key(KeyCode::Up),
            Input::Reply(Reply::TrueColour),
            Input::Reply(Reply::Attributes { has_sixel: true }),
            key(KeyCode::PageDown),
            Input::Reply(Reply::Arrived),
            Input::Reply(Reply::Version("tmux 3.5a".into())),
            key(KeyCode::Char('q')),
        ];
        for split in 0..bytes.len() {
            let (mut decoder, (head, tail)) = (InputParser::default(), bytes.as_bytes().split_at(split));
            assert_eq!(
                [decoder.feed(head, Instant::now()), decoder.feed(tail, Instant::now())].concat(),
                expected,
                "{split}"
            );
            assert_eq!(decoder.deadline(Duration::ZERO), None);
        }
    }

    #[test]
    fn a_lone_escape_becomes_the_key_and_ctrl_c_gets_through_any_sequence() {
        let mut decoder = InputParser::default();
        assert_eq!(decoder.feed(b"\x1b", Instant::now()), []);
        assert_eq!(decoder.give_up(), [key(KeyCode::Esc)]);
        let interrupt = [Input::Typed(Typed::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)))];
        assert_eq!(decoder.feed(b"\x1b_never ends\x03", Instant::now()), interrupt);
        assert_eq!(decoder.feed(b"\x1b[200~nor does this", Instant::now()), []);
        assert_eq!(decoder.feed(b"\x03", Instant::now()), interrupt);
    }

    #[test]
    fn an_escape_and_a_key_are_alt_only_in_one_read() {
        let mut decoder = InputParser::default();
        let mut feed = |text: &str| decoder.feed(text.as_bytes(), Instant::now());
        assert_eq!(
            feed("\x1bb\x1bq\x1bé\x1b\r\x1b\x7f\x1b[1;3Cx"),
            [
                edit(Edit::WordBack),
                edit(Edit::DeleteWordBack),
                edit(Edit::WordForward),
                key(KeyCode::Char('x'))
            ]
        );
        assert_eq!([feed("\x1b"), feed("q")].concat(), [key(KeyCode::Esc), key(KeyCode::Char('q'))]);
        assert_eq!(feed("\x1b\x1b[A"), [key(KeyCode::Esc), key(KeyCode::Up)]);
    }

    #[test]
    fn a_paste_is_one_line_of_text_wherever_it_is_split_and_however_long_it_stalls() {
        let (start, rest) = (b"\x1b[200~", "qé\tb\x03\x1b[A\x1b[0n\nc\r\n\x1b[201~x".as_bytes());
        let expected =
            [Input::Reply(Reply::Arrived), edit(Edit::Paste("qé b c".into())), key(KeyCode::Char('x'))];
        for split in 0..rest.len() {
            let (mut decoder, (head, tail)) = (InputParser::default(), rest.split_at(split));
            let first = decoder.feed(&[start, head].concat(), Instant::now());
            assert_eq!(decoder.deadline(Duration::ZERO), None);
            assert_eq!([first, decoder.feed(tail, Instant::now())].concat(), expected, "{split}");
        }
    }
}
