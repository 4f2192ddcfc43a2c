//! What lies over the view and takes the keys, and what comes of answering it.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent};
use perceptui::data::{DataSpec, Source};
use perceptui::store::Model;

use super::prompt::{Purpose, path_of};
use super::{App, Form, Prompt, help};
use crate::tui::RunRequest;
use crate::tui::keymap::View;
use crate::tui::worker::Command;

pub enum Popup {
    Help {
        scroll: usize,
    },
    Notice {
        title: &'static str,
        lines: Vec<String>,
    },
    Prompt(Prompt),
    Form(Box<Form>),
    /// Asks before a model is replaced.
    Replace(PathBuf),
}

impl App {
    /// `popup` has been taken out of the app, and is put back if it is to stay.
    pub(super) fn press_in_popup(&mut self, popup: Popup, key: KeyEvent) {
        match (popup, key.code) {
            (_, KeyCode::Esc)
            | (Popup::Help { .. }, KeyCode::Char('?'))
            | (Popup::Help { .. } | Popup::Notice { .. }, KeyCode::Enter) => {}
            (Popup::Help { scroll }, KeyCode::Up | KeyCode::PageUp) => {
                self.popup = Some(Popup::Help { scroll: scroll.saturating_sub(5) });
            }
            (Popup::Help { scroll }, KeyCode::Down | KeyCode::PageDown) => {
                self.popup =
                    Some(Popup::Help { scroll: (scroll + 5).min(help::hidden_rows(self.screen.area)) });
            }
            // These only tell, so any other key closes them and does its own work.
            (Popup::Help { .. } | Popup::Notice { .. }, _) => self.press(key),
            (Popup::Replace(path), KeyCode::Char('y' | 'Y')) => self.send(Command::Write(path)),
            (Popup::Replace(path), _) => self.notify(format!("{} was left as it is", path.display())),
            (Popup::Prompt(mut prompt), KeyCode::Enter) => {
                if let Err(error) = self.answer(&prompt) {
                    prompt.error = Some(error);
                    self.popup = Some(Popup::Prompt(prompt));
                }
            }
            (Popup::Prompt(mut prompt), _) => {
                prompt.edit(key);
                self.popup = Some(Popup::Prompt(prompt));
            }
            (Popup::Form(mut form), _) => match form.press(key) {
                Some((overrides, spec)) => self.apply(overrides, &spec),
                None => self.popup = Some(Popup::Form(form)),
            },
        }
    }

    /// The error is shown in the prompt, which stays open.
    fn answer(&mut self, prompt: &Prompt) -> Result<(), String> {
        let answer = Some(prompt.answer())
            .filter(|answer| !answer.is_empty())
            .ok_or("type something, or esc to go back")?;
        match &prompt.purpose {
            Purpose::OpenData => {
                let source = Source::named(&path_of(answer)).ok().filter(|source| *source != Source::Stdin);
                let spec = DataSpec::of(source.ok_or("there is no such built-in, file or folder")?);
                self.load(RunRequest { spec, ..RunRequest::default() }, None);
                self.view = View::Dashboard;
            }
            Purpose::LabelColumn(request) => {
                let mut request = (**request).clone();
                request.spec.label = Some(answer.to_owned());
                self.load(request, None);
            }
            Purpose::Class { sample } => {
                let class = self
                    .experiment()
                    .and_then(|each| each.evaluation.data.classes.iter().position(|class| class == answer));
                self.relabel(*sample, Some(class.ok_or("no class starts like that")? as u32));
            }
            Purpose::GoTo => self.go_to(answer)?,
            Purpose::Write => {
                let path = path_of(answer);
                Model::check_destination(&path).map_err(|cause| cause.to_string())?;
                if path.exists() {
                    self.popup = Some(Popup::Replace(path));
                } else {
                    self.send(Command::Write(path));
                }
            }
            Purpose::Probe => {
                let words = answer.split([' ', ',', ';']).filter(|word| !word.is_empty());
                let numbers: Option<Vec<f64>> =
                    words.map(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).collect();
                let point = numbers
                    .and_then(|numbers| numbers.try_into().ok())
                    .ok_or("give two numbers, such as 1.5 6")?;
                if let Some(projection) = self.experiment_mut().and_then(|each| each.projection.as_mut()) {
                    projection.probe = Some(point);
                }
            }
        }
        Ok(())
    }
}
