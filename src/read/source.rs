//! Where data comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Builtin;
use crate::error::{Error, Result, refuse};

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
        let is_packed = path.extension().is_some_and(|extension| extension == "gz" || extension == "zip");
        let unpacked = if is_packed { path.with_extension("") } else { path.clone() };
        let name = if path.is_dir() { path.file_name() } else { unpacked.file_stem() };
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
