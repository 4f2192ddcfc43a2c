//! Everything that decides what a data set holds.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::picture::{Features, Resample};
use super::table::{Derived, Dialect};
use super::{Builtin, Correction, Scale};
use crate::error::refuse;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Builtin(Builtin),
    Path(PathBuf),
    #[default]
    Stdin,
}

impl Source {
    /// A path that exists wins over a built-in name.
    pub fn named(name: &Path) -> Result<Self> {
        if name == Path::new("-") {
            return Ok(Self::Stdin);
        }
        match (name.try_exists(), name.to_string_lossy().parse()) {
            (Ok(true), _) => Ok(Self::Path(name.to_owned())),
            (_, Ok(builtin)) => Ok(Self::Builtin(builtin)),
            (Err(cause), _) => Err(Error::unreadable(name, cause)),
            _ => refuse!(
                "{}: no such file or folder; check the path, or see the built-in names with `perceptui datasets`",
                name.display()
            ),
        }
    }

    /// A short name for titles, which gives away nothing of the folders above.
    pub fn title(&self) -> String {
        let Self::Path(path) = self else { return self.to_string() };
        let path =
            if path.file_name().is_some() { path.clone() } else { path.canonicalize().unwrap_or_default() };
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
        name.map_or("data".into(), |name| name.to_string_lossy().into_owned())
    }

    /// The same source, from any working directory.
    #[must_use]
    pub fn anchored(&self) -> Self {
        match self {
            Self::Path(path) => Self::Path(std::path::absolute(path).unwrap_or_else(|_| path.clone())),
            other => other.clone(),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => builtin.fmt(out),
            Self::Path(path) => path.display().fmt(out),
            Self::Stdin => out.write_str("stdin"),
        }
    }
}

/// `None` leaves the choice to the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataSpec {
    pub source: Source,
    pub test: Option<Source>,
    pub test_share: Option<f64>,
    pub per_class: Option<usize>,
    pub group: Option<String>,
    pub seed: u64,
    pub scale: Option<Scale>,

    pub label: Option<String>,
    pub ignore: Vec<String>,
    pub keep: Vec<String>,
    pub categorical: Vec<String>,
    pub derived: Vec<Derived>,
    pub dialect: Dialect,

    pub size: Option<u32>,
    pub resample: Option<Resample>,
    pub features: Option<Features>,
    pub weights: Option<PathBuf>,

    /// How far generated points stray, as a share of the plot's half width.
    pub noise: Option<f64>,
    /// Draws generated data from this seed instead of `seed`.
    pub draw: Option<u64>,
    pub corrections: Vec<Correction>,
    /// Whether the user asked that stored corrections be left out.
    pub ignores_corrections: bool,
    /// For a run that began in format version 1, and must go on with the same samples: units, `NA` and
    /// `1.10` are not looked into, turned pictures are not twins, and any column can make a manifest.
    pub reads_as_version_1: bool,
}

impl DataSpec {
    pub fn of(source: Source) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn builtin(&self) -> Option<Builtin> {
        match self.source {
            Source::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }

    pub fn is_generated(&self) -> bool {
        self.builtin().is_some_and(Builtin::is_generated)
    }

    /// The same pictures read another way, with what depended on the old way left open again.
    #[must_use]
    pub fn with_features(&self, features: Features) -> Self {
        Self { features: Some(features), size: None, resample: None, scale: None, ..self.clone() }
    }

    pub(super) fn share(&self) -> f64 {
        self.test_share.unwrap_or(0.2)
    }

    /// The same data, from any working directory.
    #[must_use]
    pub fn anchored(&self) -> Self {
        Self {
            source: self.source.anchored(),
            test: self.test.as_ref().map(Source::anchored),
            weights: self.weights.as_ref().and_then(|path| std::path::absolute(path).ok()),
            ..self.clone()
        }
    }

    pub fn check(&self) -> Result<()> {
        if !(0.0..1.0).contains(&self.share()) {
            refuse!("--test-share must be at least 0 and below 1, such as 0.2");
        }
        if self.per_class == Some(0) {
            refuse!("--per-class must be 1 or more");
        }
        if self.size.is_some_and(|size| !(1..=4096).contains(&size)) {
            refuse!("--size must be from 1 to 4096 pixels");
        }
        if self.noise.is_some_and(|noise| !(0.0..=1.0).contains(&noise)) {
            refuse!("--noise must be from 0 to 1, such as 0.1");
        }
        if (self.noise.is_some() || self.draw.is_some()) && !self.is_generated() {
            refuse!("--noise and --draw are for generated data: birds, xor, circles and spiral");
        }
        Ok(())
    }

    /// Refuses a flag that this kind of data would silently ignore.
    pub(super) fn check_fits(&self, is_table: bool) -> Result<()> {
        let may_be_manifest = match &self.source {
            Source::Path(path) => !path.is_dir() && !super::idx::holds_pictures(path),
            other => *other == Source::Stdin,
        };
        let misplaced: &[(&str, bool)] = if is_table {
            &[
                ("--size", self.size.is_some()),
                ("--resample", self.resample.is_some()),
                ("--features mobilenet", self.features == Some(Features::Mobilenet)),
            ]
        } else {
            &[
                ("--use", !self.keep.is_empty()),
                ("--categorical", !self.categorical.is_empty() && !may_be_manifest),
                ("--inputs", !self.derived.is_empty()),
            ]
        };
        if let Some((flag, _)) = misplaced.iter().find(|(_, given)| *given) {
            let holds = if is_table { "is a table" } else { "holds pictures" };
            refuse!("{} {holds}, so {flag} does not apply; leave it out", self.source);
        }
        Ok(())
    }
}
