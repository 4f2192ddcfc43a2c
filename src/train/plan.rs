//! From a user's overrides to complete, checked settings.

use super::{ModelKind, Overrides, Settings, auto, defaults};
use crate::dataset::Dataset;
use crate::error::{Remedy, Result, Setting, refuse};
use crate::memory;
use crate::model::{CnnBackprop, Convolutions, Init};
use crate::schema::Task;
use crate::text::counted;

/// What to train.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub settings: Settings,
    /// A simpler model to train afterwards, which is kept if it does as well on the validation set.
    pub challenger: Option<Settings>,
}

impl Overrides {
    pub fn plan(&self, data: &Dataset) -> Result<Plan> {
        self.check()?;
        self.check_convolutions(data)?;
        let (overrides, challenger) =
            if auto::applies(self, data) { auto::presets(self, data) } else { (self.clone(), None) };
        Ok(Plan {
            settings: complete(&overrides, data)?,
            challenger: challenger.map(|challenger| complete(&challenger, data)).transpose()?,
        })
    }

    /// Refuses a cnn that this data cannot feed.
    pub fn check_convolutions(&self, data: &Dataset) -> Result<()> {
        let (name, layers) = (&data.name, self.conv.as_ref().map_or(1, |conv| conv.0.len()));
        match (data.schema.pixels(), data.schema.picture_format()) {
            _ if !self.is_for_cnn() => Ok(()),
            (_, None) => refuse!(Remedy::NoCnn => "a cnn reads pictures, and {name} is a table"),
            (None, Some(format)) => {
                refuse!(Remedy::UsePixels => "a cnn reads pixels, and {name} is read as {format}")
            }
            (Some(picture), _) if layers > Convolutions::most_layers(picture) => refuse!(
                Remedy::FewerConvolutions(Convolutions::most_layers(picture)) =>
                "each convolutional layer halves the picture, and {}×{} pixels are too few for {}",
                picture.width,
                picture.height,
                counted(layers, "layer")
            ),
            _ => Ok(()),
        }
    }

    /// Whether the model is left to `auto`, by name or by naming no other.
    pub fn is_auto(&self) -> bool {
        self.auto
            || (self.model.is_none()
                && self.hidden.is_none()
                && self.activation.is_none()
                && self.conv.is_none())
    }

    /// The settings of the plan's first run.
    pub fn resolve(&self, data: &Dataset) -> Result<Settings> {
        self.plan(data).map(|plan| plan.settings)
    }
}

fn complete(overrides: &Overrides, data: &Dataset) -> Result<Settings> {
    let (settings, name) = (defaults::fill(overrides, data), &data.name);
    match (settings.model.task(), data.schema.task()) {
        (Some(Task::Classify), Task::Regress) => {
            refuse!(Remedy::Regress => "the label of {name} is an amount, and a {} model predicts classes", settings.model)
        }
        (Some(Task::Regress), Task::Classify) => {
            refuse!(Remedy::Classify => "the label of {name} is a class, and a linear model predicts amounts")
        }
        (_, Task::Regress) if settings.balance => {
            refuse!(Remedy::LeaveOut(Setting::Balance) => "the label of {name} is an amount, with no classes to weight")
        }
        _ => {}
    }
    if settings.model.has_hidden_layers() && settings.init == Init::Zeros {
        let model = if settings.model == ModelKind::Cnn { "a cnn" } else { "an mlp" };
        refuse!(Remedy::LeaveOut(Setting::Init) => "{model} cannot learn from zeros, since its hidden units would all stay alike");
    }
    if settings.threshold.is_some() && (data.positive().is_none() || settings.model == ModelKind::Perceptron)
    {
        refuse!(Remedy::LeaveOut(Setting::Threshold) => "a threshold needs two classes and a model that gives probabilities");
    }
    if settings.bins > 0 && data.schema.table().is_none() {
        refuse!(Remedy::LeaveOut(Setting::Bins) => "{name} holds pictures, and bins are for tables");
    }
    if settings.ensemble > 1 && data.schema.table().is_none() {
        refuse!(Remedy::LeaveOut(Setting::Ensemble) => "{name} holds pictures, and ensembles are for tables");
    }
    let mut sizes = settings.merged().sizes(&data.schema);
    let binned =
        data.schema.table().filter(|_| settings.bins > 0).map_or(0, |table| table.numeric_inputs().len());
    sizes[0] += data.schema.terms() + binned * (settings.bins + 1) * crate::kernel::PAD.div_ceil(sizes[1]);
    let shapes = settings.shapes(&data.schema);
    let filters =
        shapes.windows(2).map(|pair| crate::kernel::cnn::TAPS * pair[0].channels * pair[1].channels);
    let weights: usize = sizes.windows(2).map(|pair| pair[0] * pair[1]).chain(filters).sum();
    // The weights, their gradient, the last good ones, and a copy to show or save.
    let mut copies = 4 + settings.optimizer.moments() as u64;
    // These copies are also saved with the run, which takes as much again.
    copies += 2 * (u64::from(settings.average > 0.0) + u64::from(settings.is_validated()));
    let what = format!("a model of {}", counted(weights, "weight"));
    let (maps, remedy) = if shapes.is_empty() {
        (0, Remedy::SmallerModel)
    } else {
        (CnnBackprop::bytes(&shapes, settings.batch.size(data.train.len())), Remedy::SmallerCnn)
    };
    memory::require(&what, 4 * copies * weights as u64 + maps as u64, |_| Some(remedy.clone()))?;
    Ok(settings)
}
