//! Everything that decides what a data set holds, grouped by the stage that needs it. `None` leaves a
//! choice to the data.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Correction;
use crate::error::{Remedy, Result, Setting, refuse};
use crate::read::picture::Resample;
use crate::read::table::Dialect;
use crate::read::{Builtin, Source};
use crate::schema::{Derived, Features, Scale, Task};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataSpec {
    pub source: Source,
    pub test: Option<Source>,
    pub dialect: Dialect,
    pub columns: ColumnOverrides,
    pub pictures: PictureOverrides,
    pub generated: Generated,
    pub split: SplitOptions,
    pub scale: Option<Scale>,
    pub corrections: Vec<Correction>,
    /// Whether the user asked that stored corrections be left out.
    pub ignores_corrections: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnOverrides {
    pub label: Option<String>,
    pub task: Option<Task>,
    /// The task that the chosen model is for. It settles a label that could be either.
    pub likely_task: Option<Task>,
    pub ignore: Vec<String>,
    pub keep: Vec<String>,
    pub categorical: Vec<String>,
    pub text: Vec<String>,
    pub derived: Vec<Derived>,
    /// Columns whose cells are wanted as they are written, to be copied to some output.
    #[serde(skip)]
    pub verbatim: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PictureOverrides {
    pub size: Option<u32>,
    pub resample: Option<Resample>,
    pub features: Option<Features>,
    /// Whether the model is left to `auto`, which reads photos with a pretrained network. Loading settles
    /// `features` and clears this.
    #[serde(skip)]
    pub is_auto: bool,
    pub weights: Option<PathBuf>,
    /// Names for the classes 0, 1 and so on of IDX files.
    pub classes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Generated {
    /// How far the points stray, as a share of the plot's half width.
    pub noise: Option<f64>,
    /// Draws them from this seed instead of the split's.
    pub draw: Option<u64>,
}

/// A column that the data may suggest, unless the user names one or wants none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Auto {
    #[default]
    Detect,
    Off,
    Column(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SplitOptions {
    pub test_share: Option<f64>,
    pub per_class: Option<usize>,
    pub group: Auto,
    pub time: Auto,
    pub seed: u64,
}

impl Auto {
    pub fn column(&self) -> Option<&str> {
        if let Self::Column(name) = self { Some(name) } else { None }
    }
}

impl SplitOptions {
    pub fn share(&self) -> f64 {
        self.test_share.unwrap_or(0.2)
    }
}

impl DataSpec {
    pub fn of(source: Source) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn builtin(&self) -> Option<Builtin> {
        if let Source::Builtin(builtin) = self.source { Some(builtin) } else { None }
    }

    pub fn is_generated(&self) -> bool {
        self.builtin().is_some_and(Builtin::is_generated)
    }

    /// The seed that generated points are drawn from.
    pub fn draw(&self) -> u64 {
        self.generated.draw.unwrap_or(self.split.seed)
    }

    /// Whether it is for `auto` to choose between pixels and pretrained features.
    pub fn leaves_features_open(&self) -> bool {
        let PictureOverrides { is_auto, features, size, resample, .. } = self.pictures;
        is_auto && features.is_none() && size.is_none() && resample.is_none() && self.builtin().is_none()
    }

    /// The same pictures read another way, with what depended on the old way left open again.
    #[must_use]
    pub fn with_features(&self, features: Features) -> Self {
        // A file of weights belongs to the network that it was given for.
        let is_for_another =
            self.pictures.features.is_some_and(|old| old != Features::Pixels && old != features);
        let pictures = PictureOverrides {
            features: Some(features),
            weights: self.pictures.weights.clone().filter(|_| !is_for_another),
            size: None,
            resample: None,
            ..self.pictures.clone()
        };
        Self { pictures, scale: None, ..self.clone() }
    }

    /// The same data, from any working directory.
    #[must_use]
    pub fn anchored(&self) -> Self {
        let mut spec = Self {
            source: self.source.anchored(),
            test: self.test.as_ref().map(Source::anchored),
            ..self.clone()
        };
        spec.pictures.weights =
            self.pictures.weights.as_ref().and_then(|path| std::path::absolute(path).ok());
        spec
    }

    /// Everything that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        let Generated { noise, draw } = self.generated;
        match (self.columns.task, self.columns.likely_task) {
            (Some(Task::Regress), Some(Task::Classify)) => {
                refuse!(Remedy::Regress => "this model predicts classes, so it cannot regress")
            }
            (Some(Task::Classify), Some(Task::Regress)) => {
                refuse!(Remedy::Classify => "a linear model predicts amounts, so it cannot classify")
            }
            _ => {}
        }
        if !(0.0..1.0).contains(&self.split.share()) {
            refuse!("the test share must be at least 0 and below 1, such as 0.2");
        }
        if self.split.per_class == Some(0) {
            refuse!("the samples for each class must be 1 or more");
        }
        if self.pictures.size.is_some_and(|size| !(1..=4096).contains(&size)) {
            refuse!("the size of pictures must be from 1 to 4096 pixels");
        }
        if noise.is_some_and(|noise| !(0.0..=1.0).contains(&noise)) {
            refuse!("the noise must be from 0 to 1, such as 0.1");
        }
        if let Some(setting) =
            noise.map(|_| Setting::Noise).or(draw.map(|_| Setting::Draw)).filter(|_| !self.is_generated())
        {
            refuse!(Remedy::LeaveOut(setting) => "{} is not generated, as birds, xor, circles and spiral are", self.source);
        }
        Ok(())
    }
}
