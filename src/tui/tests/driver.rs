//! Feeds keys to the real app with its real workers, and reads its screen.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use perceptui::dataset::DataSpec;
use perceptui::pipeline;
use perceptui::progress::Progress;
use perceptui::read::{Builtin, Source};
use perceptui::train::{ModelKind, Overrides};
use rand::{RngExt, SeedableRng};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use unicode_width::UnicodeWidthStr;

use crate::tui::app::App;
use crate::tui::event::{Event, Events};
use crate::tui::{Images, Options, RunRequest, Start, view};

pub struct Driver {
    pub app: App,
    events: Receiver<Event>,
    /// Holds the corrections.
    _folder: tempfile::TempDir,
}

impl Driver {
    /// Each experiment starts paused, at unlimited pace.
    pub fn of(all: impl IntoIterator<Item = (Source, Option<ModelKind>)>) -> Self {
        let open = |(source, model)| {
            let request = RunRequest {
                spec: DataSpec::of(source),
                overrides: Overrides { model, ..Overrides::default() },
                ..RunRequest::default()
            };
            let run =
                request.start(pipeline::load(&request.spec, &Progress::default()).unwrap(), false).unwrap();
            Start::Run { run: Box::new(run), out: None }
        };
        let ((sender, events), folder) = (mpsc::channel(), tempfile::tempdir().unwrap());
        let options = Options {
            images: Images::Blocks,
            paused: true,
            ascii: false,
            fps: 240,
            threads: 2,
            saves: false,
            runs: None,
            corrections: Some(folder.path().join("corrections.csv")),
        };
        let mut driver = Self {
            app: App::new(Events(sender), &options, all.into_iter().map(open).collect()),
            events,
            _folder: folder,
        };
        driver.press("> > > >");
        driver
    }

    pub fn new(builtin: Builtin, model: Option<ModelKind>) -> Self {
        Self::of([(Source::Builtin(builtin), model)])
    }

    /// A table with this header and these rows, under `auto`.
    pub fn of_table(name: &str, header: &str, row: impl Fn(f64, f64) -> String) -> (Self, tempfile::TempDir) {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), rand_chacha::ChaCha8Rng::seed_from_u64(2));
        let rows: Vec<String> = (0..500).map(|_| row(random.random(), random.random())).collect();
        std::fs::write(folder.path().join(name), format!("{header}\n{}", rows.join("\n"))).unwrap();
        (Self::of([(Source::Path(folder.path().join(name)), None)]), folder)
    }

    fn is_settled(&self) -> bool {
        let rests = |each: &crate::tui::app::Experiment| {
            each.live.iter().all(|live| {
                live.worker.has_answered(&live.snapshot)
                    && !live.snapshot.is_working
                    && each.evaluation.is_at_rest
            })
        };
        self.app.experiments.iter().all(rests)
            && !self.app.is_waiting()
            && self.app.gallery.is_complete()
            && self.app.experiments.iter().all(|each| {
                each.review.heat.is_complete()
                    && each.importance.is_complete()
                    && each.contributions.is_complete()
            })
    }

    /// Words name keys; any other word is typed. It waits after each until the workers rest.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for word in keys.split(' ') {
            let named = [
                ("space", KeyCode::Char(' ')),
                ("enter", KeyCode::Enter),
                ("esc", KeyCode::Esc),
                ("left", KeyCode::Left),
                ("right", KeyCode::Right),
                ("up", KeyCode::Up),
                ("down", KeyCode::Down),
            ];
            let named = named.iter().find(|(name, _)| *name == word).map(|(_, code)| vec![*code]);
            for code in named.unwrap_or_else(|| word.chars().map(KeyCode::Char).collect()) {
                self.app.press(code.into());
                let deadline = Instant::now() + Duration::from_mins(1);
                while self.app.refresh() || !self.is_settled() {
                    assert!(Instant::now() < deadline, "never settled after {word}");
                    assert!(!matches!(
                        self.events.recv_timeout(Duration::from_millis(2)),
                        Ok(Event::Panicked)
                    ));
                }
            }
        }
        self
    }

    /// The screen as text, with the cells of pictures as `▒`.
    pub fn screen(&mut self, width: u16, height: u16) -> String {
        self.app.screen.area = Rect::new(0, 0, width, height);
        let mut buffer = Buffer::empty(self.app.screen.area);
        view::draw(&self.app, &mut buffer);
        let line = |cells: &[ratatui::buffer::Cell]| {
            let mut text = String::new();
            for (column, cell) in cells.iter().enumerate() {
                let is_picture =
                    cell.bg != Color::Reset && ('▀'..='▟').contains(&cell.symbol().chars().next().unwrap());
                text.push_str(if text.width() > column {
                    ""
                } else if is_picture {
                    "▒"
                } else {
                    cell.symbol()
                });
            }
            text.trim_end().to_owned()
        };
        buffer.content.chunks(width.into()).map(line).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn shows(&mut self, phrases: &[&str]) -> &mut Self {
        let screen = self.screen(120, 36);
        assert!(phrases.iter().all(|phrase| screen.contains(phrase)), "not all of {phrases:?} in\n{screen}");
        self
    }

    pub fn weights(&self) -> perceptui::model::Network {
        self.app.experiment().unwrap().evaluation.network.clone()
    }
}
