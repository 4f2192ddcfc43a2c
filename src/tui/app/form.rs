//! The settings form: every setting as text, checked before anything is applied.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use perceptui::data::picture::Features;
use perceptui::data::table::Derived;
use perceptui::data::{DataSpec, Dataset};
use perceptui::ladder;
use perceptui::model::{Activation, ModelKind};
use perceptui::text::exact;
use perceptui::train::{Optimizer, Overrides, Settings};
use strum::VariantArray;

use super::prompt::Line;

pub struct Field {
    /// The flag that sets the same thing.
    flag: &'static str,
    pub label: &'static str,
    pub line: Line,
    /// What ← and → go through. Without any they step the number.
    pub options: Vec<String>,
    is_touched: bool,
}

pub struct Form {
    fields: Vec<Field>,
    /// The flags of the fields that the chosen model has.
    visible: Vec<&'static str>,
    /// A place in [`Self::fields`].
    pub selected: usize,
    pub error: Option<String>,
    settings: Settings,
    data: Arc<Dataset>,
}

fn names<T: VariantArray + Display>() -> Vec<String> {
    T::VARIANTS.iter().map(ToString::to_string).collect()
}

const DATA_FLAGS: [&str; 5] = ["balance", "features", "inputs", "noise", "draw"];
const NO_INPUTS: &str = "none";

impl Form {
    pub fn new(settings: Settings, data: Arc<Dataset>) -> Self {
        let spec = &data.spec;
        let listed = |options: &[&str]| options.iter().map(|&option| option.to_owned()).collect();
        let derived = spec.derived.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let features =
            data.picture_format().filter(|_| data.has_files()).map(|format| format.features.to_string());
        let inputs = data
            .encoding()
            .filter(|each| each.is_plane())
            .map(|_| if derived.is_empty() { NO_INPUTS.into() } else { derived });
        let from_settings = Some(String::new());
        let all = [
            ("model", "model", names::<ModelKind>(), Some(settings.model.to_string())),
            (
                "hidden",
                "hidden layers",
                listed(&["4", "8", "8,8", "24,24", "32", "128", "128,64"]),
                from_settings.clone(),
            ),
            ("activation", "activation", names::<Activation>(), from_settings.clone()),
            ("optimizer", "optimiser", names::<Optimizer>(), from_settings.clone()),
            ("batch", "batch", listed(&["1", "8", "20", "32", "128", "512", "full"]), from_settings.clone()),
            ("l2", "L2", listed(&["0", "0.0001", "0.001", "0.01", "0.1"]), from_settings.clone()),
            ("lr", "rate", Vec::new(), from_settings.clone()),
            ("iterations", "iterations", Vec::new(), from_settings.clone()),
            ("seed", "seed", Vec::new(), from_settings),
            (
                "balance",
                "balance classes",
                listed(&["no", "yes"]),
                Some(if settings.balance { "yes" } else { "no" }.into()),
            ),
            ("features", "features", names::<Features>(), features),
            (
                "inputs",
                "extra inputs",
                listed(&[NO_INPUTS, "squares", "product", "sines", "squares,product,sines"]),
                inputs,
            ),
            (
                "noise",
                "noise",
                listed(&["0", "0.05", "0.1", "0.2", "0.3", "0.5"]),
                spec.is_generated().then(|| exact(spec.noise.unwrap_or(0.0))),
            ),
            (
                "draw",
                "draw of the data",
                Vec::new(),
                spec.is_generated().then(|| spec.draw.unwrap_or(spec.seed).to_string()),
            ),
        ];
        let field = |(flag, label, options, text): (_, _, _, Option<String>)| {
            Some(Field { flag, label, line: Line::holding(text?), options, is_touched: false })
        };
        let fields = all.into_iter().filter_map(field).collect();
        let mut form = Self { fields, visible: Vec::new(), selected: 0, error: None, settings, data };
        form.refill();
        form
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| self.visible.contains(&field.flag))
    }

    fn field(&self, flag: &str) -> Option<&Field> {
        self.fields().find(|field| field.flag == flag)
    }

    /// Shows the chosen model's fields, and gives the untouched ones the values that suit it.
    fn refill(&mut self) {
        let touched = |flag| self.field(flag).filter(|field| field.is_touched).map(|field| field.line.text());
        let Ok(model) = touched("model").map_or(Ok(self.settings.model), str::parse) else { return };
        let optimizer = touched("optimizer")
            .and_then(|text| text.parse().ok())
            .filter(|_| model != ModelKind::Perceptron);
        let overrides = match optimizer {
            _ if model != self.settings.model => Overrides { optimizer, ..self.settings.usual_for(model) },
            Some(other) if other != self.settings.optimizer => {
                Overrides { optimizer, rate: None, ..(&self.settings).into() }
            }
            _ => (&self.settings).into(),
        };
        let Ok(values) = overrides.resolve(&self.data).map(|settings| settings.describe()) else { return };
        self.visible = values.iter().map(|(flag, _)| *flag).chain(DATA_FLAGS).collect();
        for (flag, value) in values {
            if let Some(field) = self.fields.iter_mut().find(|field| field.flag == flag && !field.is_touched)
            {
                field.line = Line::holding(value);
            }
        }
    }

    /// Gives the run's choices and its data once Enter is pressed on a form with nothing wrong.
    pub fn press(&mut self, key: KeyEvent) -> Option<(Overrides, DataSpec)> {
        let count = self.fields().count();
        let flag = self.fields().nth(self.selected)?.flag;
        let field = self.fields.iter_mut().find(|field| field.flag == flag)?;
        self.error = None;
        match key.code {
            KeyCode::Enter => return self.read().map_err(|(flag, error)| self.refuse(flag, error)).ok(),
            KeyCode::Down | KeyCode::Tab | KeyCode::Up | KeyCode::BackTab => {
                field.line.is_fresh = true;
                self.selected = (self.selected
                    + if matches!(key.code, KeyCode::Down | KeyCode::Tab) { 1 } else { count - 1 })
                    % count;
            }
            KeyCode::Left | KeyCode::Right => {
                (field.line, field.is_touched) =
                    (Line::holding(field.stepped(key.code == KeyCode::Right)), true);
            }
            _ => field.is_touched |= field.line.edit(key),
        }
        self.refill();
        None
    }

    fn refuse(&mut self, flag: &str, error: String) {
        let place = self.fields().position(|field| field.flag == flag);
        (self.selected, self.error) = (place.unwrap_or(self.selected), Some(error));
    }

    /// A field's value, if the form shows the field. The error names the flag.
    fn value<T: FromStr>(
        &self,
        flag: &'static str,
        wanted: &str,
    ) -> Result<Option<T>, (&'static str, String)> {
        let parse = |field: &Field| {
            field.line.text().parse().map_err(|_| (flag, format!("{} must be {wanted}", field.label)))
        };
        self.field(flag).map(parse).transpose()
    }

    fn read(&self) -> Result<(Overrides, DataSpec), (&'static str, String)> {
        let model = self.value("model", "perceptron, logistic or mlp")?.unwrap_or(self.settings.model);
        let base =
            if model == self.settings.model { Overrides::from(&self.settings) } else { Overrides::default() };
        let mut overrides = Overrides {
            model: Some(model),
            hidden: self.value("hidden", "sizes from 1, such as 128,64")?,
            activation: self.value("activation", "relu, tanh or sigmoid")?,
            optimizer: self.value("optimizer", "sgd, momentum or adam")?,
            batch: self.value("batch", "a whole number from 1, or full")?,
            l2: self.value("l2", "a number")?,
            rate: self.value("lr", "a number")?,
            iterations: self.value("iterations", "a whole number")?,
            seed: self.value("seed", "a whole number")?.unwrap_or(0),
            balance: match self.field("balance").map(|field| field.line.text()) {
                Some("yes" | "y") => true,
                Some("no" | "n") => false,
                _ => return Err(("balance", "balance classes must be yes or no".into())),
            },
            ..base
        };
        let alone = [
            ("l2", Overrides { l2: overrides.l2, ..Overrides::default() }),
            ("lr", Overrides { rate: overrides.rate, ..Overrides::default() }),
            ("iterations", Overrides { iterations: overrides.iterations, ..Overrides::default() }),
        ];
        alone
            .iter()
            .try_for_each(|(flag, alone)| alone.check().map_err(|cause| (*flag, cause.to_string())))?;
        overrides.resolve(&self.data).map_err(|cause| ("hidden", cause.to_string()))?;

        let spec = self.read_data(overrides.seed)?;
        if spec.features != self.data.spec.features {
            // Other features want other settings, unless the user has said which.
            let is_touched = |flag| self.field(flag).is_some_and(|field| field.is_touched);
            overrides.optimizer.take_if(|_| !is_touched("optimizer"));
            overrides.batch.take_if(|_| !is_touched("batch"));
            overrides.l2.take_if(|_| !is_touched("l2"));
            overrides.rate.take_if(|_| !is_touched("lr"));
            overrides.iterations.take_if(|_| !is_touched("iterations"));
        }
        Ok((overrides, spec))
    }

    fn read_data(&self, seed: u64) -> Result<DataSpec, (&'static str, String)> {
        let features = self.value("features", "pixels or mobilenet")?;
        let changed = features
            .filter(|&features| self.data.picture_format().is_some_and(|format| format.features != features));
        let mut spec =
            changed.map_or_else(|| self.data.spec.clone(), |features| self.data.spec.with_features(features));
        spec.seed = seed;
        spec.draw = self.value("draw", "a whole number")?.filter(|&draw| draw != seed || spec.draw.is_some());
        spec.noise = self.value("noise", "a number")?.filter(|&noise| noise != 0.0 || spec.noise.is_some());
        if let Some(field) = self.field("inputs") {
            let words =
                field.line.text().split([',', ' ']).filter(|word| !word.is_empty() && *word != NO_INPUTS);
            let derived: Result<Vec<Derived>, _> = words.map(str::parse).collect();
            spec.derived = derived.map_err(|_| {
                ("inputs", "extra inputs must be none, or some of squares,product,sines".to_owned())
            })?;
        }
        spec.check().map_err(|cause| ("noise", cause.to_string().replace("--", "")))?;
        Ok(spec)
    }
}

impl Field {
    fn stepped(&self, up: bool) -> String {
        let (text, count) = (self.line.text(), self.options.len());
        if count > 0 {
            let place = self.options.iter().position(|option| option == text);
            return self.options[place.map_or(0, |place| (place + if up { 1 } else { count - 1 }) % count)]
                .clone();
        }
        let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
        match (self.flag, number) {
            ("lr", number) => exact(ladder::step(number.unwrap_or(0.01), up)),
            ("iterations", number) => (ladder::step(number.unwrap_or(1.0), up) as u64).max(1).to_string(),
            _ => text.parse::<u64>().unwrap_or(0).saturating_add_signed(if up { 1 } else { -1 }).to_string(),
        }
    }
}
