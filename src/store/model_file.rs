//! A trained model with all that is needed to use it. `docs/model-file.md` describes the format.

use std::path::Path;

use super::tensors::{Header, Writer};
use crate::data::{Dataset, Known, Preprocessing, Provenance};
use crate::error::refuse;
use crate::model::{Network, output_units};
use crate::train::{Change, Settings, State};
use crate::{Result, files};

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub network: Network,
    pub classes: Vec<String>,
    pub preprocessing: Preprocessing,
    pub settings: Settings,
    pub changes: Vec<Change>,
    pub provenance: Provenance,
}

impl Model {
    pub fn new(network: Network, state: &State, data: &Dataset) -> Self {
        Self {
            network,
            classes: data.classes.clone(),
            preprocessing: data.preprocessing.clone(),
            settings: state.settings.clone(),
            changes: state.changes.clone(),
            provenance: Provenance::of(data),
        }
    }

    pub fn known(&self) -> Known<'_> {
        Known { classes: &self.classes, preprocessing: &self.preprocessing, provenance: &self.provenance }
    }

    /// Refuses a place that cannot be written, or that holds anything but an older model.
    pub fn check_destination(path: &Path) -> Result<()> {
        let shown = path.display();
        if path.is_dir() || path.to_string_lossy().ends_with('/') {
            refuse!("{shown} is a folder; name a file, such as {}", path.join("model.safetensors").display());
        }
        if path.exists() && !Header::read(path).is_ok_and(|header| !header.has(super::runs::RUN_KEY)) {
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
        writer.layers("layers", &self.network.layers);
        writer.json("classes", &self.classes);
        writer.json("preprocessing", &self.preprocessing);
        writer.json("settings", &self.settings);
        writer.json("changes", &self.changes);
        writer.json("data", &self.provenance);
        writer
    }

    pub fn read(path: &Path) -> Result<Self> {
        let header = Header::read(path)?;
        let settings: Settings = header.json("settings")?;
        let (classes, preprocessing): (Vec<String>, Preprocessing) =
            (header.json("classes")?, header.json("preprocessing")?);
        let [layers] = header.layers(["layers"])?;
        let ends = [preprocessing.features().unwrap_or(0), output_units(classes.len())];
        let sizes = [&ends[..1], &settings.hidden.0, &ends[1..]].concat();
        let expected: Vec<_> = sizes.windows(2).map(|pair| (pair[1], pair[0])).collect();
        let found: Vec<_> = layers.iter().map(|layer| layer.weights().dim()).collect();
        if found != expected || classes.len() < 2 {
            return Err(
                header.damaged(&format!("its layers are {found:?} but its settings need {expected:?}"))
            );
        }
        let network = Network { kind: settings.model, activation: settings.activation, layers }.arranged();
        Ok(Self {
            network,
            classes,
            preprocessing,
            settings,
            changes: header.json("changes")?,
            provenance: header.json("data")?,
        })
    }
}
