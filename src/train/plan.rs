//! From a user's overrides to complete, checked settings.

use super::{ModelKind, Overrides, Settings, auto, defaults};
use crate::dataset::Dataset;
use crate::error::{Remedy, Result, Setting, refuse};
use crate::memory;
use crate::model::Init;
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
        let is_auto = self.auto || (self.is_auto() && data.spec.builtin().is_none());
        if let Some(preset) = defaults::pretrained_preset(self, data).filter(|_| is_auto) {
            return Ok(Plan { settings: complete(&preset, data)?, challenger: None });
        }
        let (overrides, challenger) = if self.auto || (is_auto && data.schema.table().is_some()) {
            auto::presets(self, data)
        } else {
            (self.clone(), None)
        };
        Ok(Plan {
            settings: complete(&overrides, data)?,
            challenger: challenger.map(|challenger| complete(&challenger, data)).transpose()?,
        })
    }

    /// Whether the model is left to `auto`, by name or by naming no other.
    pub fn is_auto(&self) -> bool {
        self.auto || (self.model.is_none() && self.hidden.is_none() && self.activation.is_none())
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
    if settings.model == ModelKind::Mlp && settings.init == Init::Zeros {
        refuse!(Remedy::LeaveOut(Setting::Init) => "an mlp cannot learn from zeros, since its hidden units would all stay alike");
    }
    if settings.bins > 0 && data.schema.table().is_none() {
        refuse!(Remedy::LeaveOut(Setting::Bins) => "{name} holds pictures");
    }
    if settings.ensemble > 1 && data.schema.table().is_none() {
        refuse!(Remedy::LeaveOut(Setting::Ensemble) => "{name} holds pictures, and ensembles are for tables");
    }
    let mut sizes = settings.merged().sizes(&data.schema);
    let binned =
        data.schema.table().filter(|_| settings.bins > 0).map_or(0, |table| table.numeric_inputs().len());
    sizes[0] += data.schema.terms() + binned * (settings.bins + 1) * crate::kernel::PAD.div_ceil(sizes[1]);
    let weights: usize = sizes.windows(2).map(|pair| pair[0] * pair[1]).sum();
    // The weights, their gradient, the last good ones, and a copy to show or save.
    let mut copies = 4 + settings.optimizer.moments() as u64;
    // These copies are also saved with the run, which takes as much again.
    copies += 2 * (u64::from(settings.average > 0.0) + u64::from(settings.validation_share > 0.0));
    let what = format!("a model of {}", counted(weights, "weight"));
    memory::require(&what, 4 * copies * weights as u64, |_| Some(Remedy::SmallerModel))?;
    Ok(settings)
}
