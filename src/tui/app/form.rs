//! The settings form: every setting as text, checked before anything is applied.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use perceptui::dataset::{DataSpec, Dataset};
use perceptui::ladder;
use perceptui::schema::{Features, TableSchema};
use perceptui::text::exact;
use perceptui::train::{ModelKind, Overrides, Settings};

use super::Line;
use crate::settings::{self, SETTINGS, Setting, Values, names};
use crate::tui::event::Edit;

pub struct Field {
    /// The flag that sets the same thing.
    flag: &'static str,
    pub label: &'static str,
    pub line: Line,
    /// What ← and → go through. Without any they step the number.
    pub options: Vec<String>,
    is_ladder: bool,
    is_touched: bool,
    /// Whether the chosen model has it.
    is_visible: bool,
    /// `None` for a field of the data.
    setting: Option<&'static Setting>,
}

pub struct Form {
    fields: Vec<Field>,
    /// A place in [`Self::fields`].
    pub selected: usize,
    pub error: Option<String>,
    settings: Settings,
    data: Arc<Dataset>,
}

/// The flag of the field at fault, and what is wrong with it.
type Refusal = (&'static str, String);

const NO_INPUTS: &str = "none";

impl Form {
    pub fn new(settings: Settings, data: Arc<Dataset>) -> Self {
        let (spec, schema) = (&data.spec, &data.schema);
        let derived = spec.columns.derived.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let of_data = [
            (
                ("features", "features", Values::OneOf(names::<Features>)),
                schema
                    .picture_format()
                    .filter(|_| data.has_files())
                    .map(|format| format.features.to_string()),
            ),
            (
                (
                    "inputs",
                    "extra inputs",
                    Values::SuchAs(&[NO_INPUTS, "squares", "product", "sines", "squares,product,sines"]),
                ),
                schema
                    .table()
                    .is_some_and(TableSchema::is_plane)
                    .then(|| if derived.is_empty() { NO_INPUTS.into() } else { derived }),
            ),
            (
                ("noise", "noise", Values::SuchAs(&["0", "0.05", "0.1", "0.2", "0.3", "0.5"])),
                spec.is_generated().then(|| exact(spec.generated.noise.unwrap_or(0.0))),
            ),
            (
                ("draw", "draw of the data", Values::Count),
                spec.is_generated().then(|| spec.draw().to_string()),
            ),
        ];
        let of_data =
            of_data.into_iter().filter_map(|(described, text)| Some(Field::new(described, text?, None)));
        let applies = |setting: &&Setting| match setting.flag {
            "bins" | "ensemble" => schema.table().is_some(),
            "balance" => !data.is_regression(),
            _ => !setting.label.is_empty(),
        };
        let of_setting = |each: &'static Setting| {
            Field::new((each.flag, each.label, each.values), String::new(), Some(each))
        };
        let mut fields: Vec<Field> = SETTINGS.iter().filter(applies).map(of_setting).chain(of_data).collect();
        let suits = |name: &String| {
            let has_preset = schema.table().is_some() || ModelKind::Cnn.suits(schema);
            name.parse().map_or(has_preset, |model: ModelKind| model.suits(schema))
        };
        fields[0].options.retain(suits);
        let mut form = Self { fields, selected: 0, error: None, settings, data };
        form.refill();
        form
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_visible)
    }

    fn text(&self, flag: &str) -> Option<&str> {
        self.fields().find(|field| field.flag == flag).map(|field| field.line.text())
    }

    /// Sets what the user has typed in the fields that `is_wanted` picks.
    fn with_touched(
        &self,
        mut overrides: Overrides,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Overrides, Refusal> {
        for field in self.fields().filter(|field| field.is_touched && is_wanted(field.flag)) {
            let result =
                field.setting.map_or(Ok(()), |setting| setting.set(&mut overrides, field.line.text()));
            result.map_err(|problem| (field.flag, problem))?;
        }
        Ok(overrides)
    }

    /// What the untouched fields stand for: the run's own settings, or the defaults of another model.
    fn base(&self, has_other_features: bool) -> Result<Overrides, Refusal> {
        let usual =
            self.with_touched(self.settings.usual_for(self.settings.model), |flag| flag == "model")?;
        let is_other_model = usual.model != Some(self.settings.model) || has_other_features;
        let mut base = if is_other_model { usual } else { (&self.settings).into() };
        // A cnn reads only pixels.
        if has_other_features && base.model == Some(ModelKind::Cnn) && self.data.schema.pixels().is_some() {
            base.model = Some(ModelKind::one_layer(self.data.schema.task()));
        }
        if base.model != Some(ModelKind::Perceptron) {
            base = self.with_touched(base, |flag| flag == "optimizer")?;
        }
        // Each optimiser has its own rate.
        base.rate.take_if(|_| base.optimizer.is_some_and(|optimizer| optimizer != self.settings.optimizer));
        Ok(base)
    }

    /// Shows the chosen model's fields, and gives the untouched ones the values that suit it.
    fn refill(&mut self) {
        let Some(settings) = self.base(false).ok().and_then(|base| base.resolve(&self.data).ok()) else {
            return;
        };
        let values = settings::describe(&settings);
        for field in self.fields.iter_mut().filter(|field| field.setting.is_some()) {
            let value = values.iter().find(|(setting, _)| setting.flag == field.flag);
            field.is_visible = value.is_some();
            if let Some((_, value)) = value.filter(|_| !field.is_touched) {
                field.line = Line::holding(value);
            }
        }
    }

    /// Gives the run's settings and its data once Enter is pressed on a form with nothing wrong.
    pub fn press(&mut self, key: KeyEvent) -> Option<(Overrides, DataSpec)> {
        let count = self.fields().count();
        let field = self.fields.iter_mut().filter(|field| field.is_visible).nth(self.selected)?;
        self.error = None;
        match key.code {
            KeyCode::Enter => return self.read().map_err(|refusal| self.refuse(refusal)).ok(),
            KeyCode::Down | KeyCode::Tab | KeyCode::Up | KeyCode::BackTab => {
                field.line.is_fresh = true;
                let step = if matches!(key.code, KeyCode::Down | KeyCode::Tab) { 1 } else { count - 1 };
                self.selected = (self.selected + step) % count;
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

    pub(super) fn apply(&mut self, edit: &Edit) {
        if let Some(field) = self.fields.iter_mut().filter(|field| field.is_visible).nth(self.selected) {
            field.is_touched |= field.line.apply(edit);
        }
        self.error = None;
        self.refill();
    }

    fn refuse(&mut self, (flag, error): Refusal) {
        let place = self.fields().position(|field| field.flag == flag);
        (self.selected, self.error) = (place.unwrap_or(self.selected), Some(error));
    }

    fn read(&self) -> Result<(Overrides, DataSpec), Refusal> {
        let features = self
            .text("features")
            .map(str::parse)
            .transpose()
            .map_err(|_| ("features", "give pixels, mobilenet or dinov2".into()))?;
        let features = features.filter(|&features| {
            self.data.schema.picture_format().is_some_and(|format| format.features != features)
        });
        let overrides = self.with_touched(self.base(features.is_some())?, |_| true)?;
        overrides.resolve(&self.data).map_err(|cause| ("", cause.to_string()))?;

        let mut spec = features
            .map_or_else(|| self.data.spec.clone(), |features| self.data.spec.with_features(features));
        let (seed, generated) = (overrides.seed, &mut spec.generated);
        let draw = self
            .text("draw")
            .map(str::parse)
            .transpose()
            .map_err(|_| ("draw", "give a whole number".into()))?;
        let noise = self
            .text("noise")
            .map(str::parse)
            .transpose()
            .map_err(|_| ("noise", "give a number from 0 to 1".into()))?;
        generated.draw = draw.filter(|&draw| draw != seed || generated.draw.is_some());
        generated.noise = noise.filter(|&noise| noise != 0.0 || generated.noise.is_some());
        spec.split.seed = seed;
        if let Some(text) = self.text("inputs") {
            let words = text.split([',', ' ']).filter(|word| !word.is_empty() && *word != NO_INPUTS);
            let derived: Result<_, _> = words.map(str::parse).collect();
            spec.columns.derived =
                derived.map_err(|_| ("inputs", "give none, or some of squares,product,sines".into()))?;
        }
        spec.check().map_err(|cause| ("noise", cause.to_string()))?;
        Ok((overrides, spec))
    }
}

impl Field {
    fn new(
        (flag, label, values): (&'static str, &'static str, Values),
        text: String,
        setting: Option<&'static Setting>,
    ) -> Self {
        let options = match values {
            Values::OneOf(names) => names(),
            Values::SuchAs(options) => options.iter().map(ToString::to_string).collect(),
            Values::Switch => vec!["no".into(), "yes".into()],
            Values::Ladder | Values::Count => Vec::new(),
        };
        let is_ladder = matches!(values, Values::Ladder);
        Self {
            flag,
            label,
            line: Line::holding(text),
            options,
            is_ladder,
            is_touched: false,
            is_visible: true,
            setting,
        }
    }

    fn stepped(&self, up: bool) -> String {
        let (text, count) = (self.line.text(), self.options.len());
        if count > 0 {
            let place = self.options.iter().position(|option| option == text);
            self.options[place.map_or(0, |place| (place + if up { 1 } else { count - 1 }) % count)].clone()
        } else if self.is_ladder {
            let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
            exact(ladder::step(number.unwrap_or(1.0), up).max(if self.flag == "iterations" {
                1.0
            } else {
                0.0
            }))
        } else {
            text.parse::<u64>().unwrap_or(0).saturating_add_signed(if up { 1 } else { -1 }).to_string()
        }
    }
}
