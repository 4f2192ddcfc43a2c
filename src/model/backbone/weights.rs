//! Where the pretrained weights come from: a file, or the Hugging Face hub and its usual cache.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::catalogue::Pretrained;
use crate::download::{self, sha256};
use crate::error::{Remedy, refuse};
use crate::hub::{self, HubFile};
use crate::progress::Progress;
use crate::{Error, Result};

const FILE: &str = "model.safetensors";

#[derive(Clone, Copy)]
pub enum WeightsFrom<'a> {
    File(&'a Path),
    /// The hub's cache, downloading into it the first time.
    Hub,
    /// The same, for a caller that would rather do without than wait for a silent server.
    HubIfReachable,
}

impl<'a> From<Option<&'a Path>> for WeightsFrom<'a> {
    fn from(file: Option<&'a Path>) -> Self {
        file.map_or(Self::Hub, Self::File)
    }
}

pub fn read(pretrained: &Pretrained, from: WeightsFrom, progress: &Progress) -> Result<Vec<u8>> {
    let &Pretrained { name, repository, revision, .. } = pretrained;
    let file = HubFile { repository, revision, name: FILE, sha256: pretrained.sha256 };
    let url = file.url();
    let read = |path: &Path| fs::read(path).map_err(|cause| Error::unreadable(path, cause));
    let patience = match from {
        WeightsFrom::File(path) => {
            let bytes = read(path)?;
            if sha256(&bytes) != pretrained.sha256 {
                refuse!(
                    "{}: these are not the {name} weights, or they are damaged; fetch {url}",
                    path.display()
                );
            }
            return Ok(bytes);
        }
        WeightsFrom::Hub => download::PATIENCE,
        WeightsFrom::HubIfReachable => Duration::from_secs(3),
    };
    let path = file.cached_path()?;
    if let Some(bytes) = read(&path).ok().filter(|bytes| sha256(bytes) == pretrained.sha256) {
        return Ok(bytes);
    }
    if let Some(variable) = hub::offline_variable() {
        refuse!(Remedy::NameWeights(url) => "{variable} is set and the {name} weights are not in the cache");
    }
    // Whatever lies there is damaged.
    let _ = fs::remove_file(&path);
    file.download(&format!("the {name} weights"), patience, progress)?;
    read(&path)
}
