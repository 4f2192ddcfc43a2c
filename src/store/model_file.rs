//! A trained model with all that is needed to use it. `docs/model-file.md` describes the format.

use std::path::Path;
use std::sync::Arc;

use super::tensors::{Contents, Header, Writer};
use crate::dataset::{Dataset, Provenance};
use crate::error::{Result, refuse};
use crate::explain::Familiarity;
use crate::files;
use crate::kernel::cnn::TAPS;
use crate::model::{Bins, Init, Network, Shape, Threshold};
use crate::schema::{Schema, Target};
use crate::train::{Change, Curves, History, ModelKind, Settings, State};

/// The metadata that makes a model's file a run's.
pub(super) const RUN_KEY: &str = "run";

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    pub network: Network,
    pub schema: Arc<Schema>,
    pub settings: Settings,
    pub changes: Vec<Change>,
    pub provenance: Provenance,
    /// Of two classes, the one that was rarer in training.
    pub positive: Option<u32>,
    /// For pretrained features.
    pub familiarity: Option<Familiarity>,
    /// The training and the validation curves.
    pub history: History,
}

impl ModelFile {
    pub fn new(network: Network, state: &State, data: &Dataset) -> Self {
        Self {
            network,
            schema: data.schema.clone(),
            settings: state.settings.clone(),
            changes: state.changes.clone(),
            provenance: Provenance::of(data),
            positive: data.positive(),
            familiarity: Familiarity::of(data),
            // The test curve has points wherever someone looked, and the same run must give the same file.
            history: History { test: Curves::default(), ..state.history.clone() },
        }
    }

    /// Refuses a place that cannot be written, or that holds anything but an older model.
    pub fn check_destination(path: &Path) -> Result<()> {
        let shown = path.display();
        if path.is_dir() || path.to_string_lossy().ends_with('/') {
            refuse!("{shown} is a folder; name a file, such as {}", path.join("model.safetensors").display());
        }
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            refuse!(
                "{shown}: a model is a safetensors file, not ONNX; name it {}, then convert it with `perceptui export`",
                path.with_extension("safetensors").display()
            );
        }
        if path.exists() && !Header::read(path).is_ok_and(|header| !header.has(RUN_KEY)) {
            refuse!(
                "{shown} exists and is not a perceptui model, so it will not be replaced; choose another name"
            );
        }
        if let Err(cause) = files::draft(path) {
            refuse!(
                "cannot write in {}: {cause}; choose another place for the model",
                files::folder_of(path).display()
            );
        }
        Ok(())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        Self::check_destination(path)?;
        self.writer().write(path)
    }

    pub(super) fn writer(&self) -> Writer<'_> {
        let mut writer = Writer::default();
        writer.network("", &self.network);
        match &self.schema.target {
            Target::Classes(classes) => writer.json("classes", classes),
            Target::Value(label) => writer.json("label", label),
        }
        if let Some((bins, _)) = &self.network.bins {
            writer.json("bins", &**bins);
        }
        if let Some(Familiarity { means, least_cosine }) = &self.familiarity {
            writer.layer("class_means", means);
            writer.json("least_cosine", least_cosine);
        }
        writer.json("positive", &self.positive);
        writer.json("history", &self.history);
        writer.json("preprocessing", &self.schema.preprocessing);
        writer.json("settings", &self.settings);
        writer.json("changes", &self.changes);
        writer.json("data", &self.provenance);
        writer
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::of_contents(&Header::read(path)?.with_tensors()?)
    }

    pub(super) fn of_contents(file: &Contents) -> Result<Self> {
        let target = file
            .json::<Option<_>>("label")?
            .map_or_else(|| file.json("classes").map(Target::Classes), |label| Ok(Target::Value(label)))?;
        let schema = Schema { target, preprocessing: file.json("preprocessing")? };
        let (settings, bins): (Settings, Option<Bins>) = (file.json("settings")?, file.json("bins")?);
        let bins = bins.unwrap_or_default();
        let mismatch = || file.damaged("its layers do not fit its settings");
        if !schema.is_sound() || !bins.is_sound(schema.features()) {
            return Err(mismatch());
        }
        // Before anything of that size is made.
        let sizes = settings.merged().sizes(&schema);
        let fits = |(index, pair): (usize, &[usize])| {
            file.layer(&format!("layers.{index}"))
                .is_some_and(|layer| layer.weights().dim() == (pair[1], pair[0]))
        };
        let shapes = settings.shapes(&schema);
        let filters_fit = |(index, pair): (usize, &[Shape])| {
            file.layer(&format!("conv.{index}"))
                .is_some_and(|layer| layer.weights().dim() == (pair[1].channels, TAPS * pair[0].channels))
        };
        if (settings.model == ModelKind::Cnn) == shapes.is_empty()
            || !shapes.windows(2).enumerate().all(filters_fit)
            || !sizes.windows(2).enumerate().all(fits)
        {
            return Err(mismatch());
        }
        let blank = settings.merged().network(&schema, Init::Zeros).with_encodings(bins, schema.terms());
        let is_alike = |network: &Network| {
            network
                .trainable()
                .zip(blank.trainable())
                .all(|(one, other)| one.weights().dim() == other.weights().dim())
        };
        let mut network = file.network("", &blank).filter(is_alike).ok_or_else(mismatch)?;
        let positive = file.json::<Option<u32>>("positive")?.filter(|&class| class < 2);
        network.threshold = (positive.zip(settings.threshold))
            .filter(|_| network.takes_threshold())
            .map(|(positive, probability)| Threshold { positive, probability });
        let means = file.layer("class_means").filter(|means| means.inputs() == schema.features()).cloned();
        let familiarity = (means.zip(file.json("least_cosine")?))
            .map(|(means, least_cosine)| Familiarity { means, least_cosine });
        Ok(Self {
            positive,
            familiarity,
            history: file.json::<Option<_>>("history")?.unwrap_or_default(),
            network,
            schema: Arc::new(schema),
            settings,
            changes: file.json("changes")?,
            provenance: file.json("data")?,
        })
    }
}
