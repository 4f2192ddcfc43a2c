//! Where the pretrained weights come from: a file, or the Hugging Face hub and its usual cache.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use super::catalogue::Pretrained;
use crate::download::{self, Download, sha256};
use crate::error::{Remedy, refuse};
use crate::progress::Progress;
use crate::{Error, Result, files};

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

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn url(Pretrained { repository, revision, .. }: &Pretrained) -> String {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    format!("{}/{repository}/resolve/{revision}/{FILE}", endpoint.trim_end_matches('/'))
}

fn cached_path(pretrained: &Pretrained) -> Result<PathBuf> {
    let hub =
        match (variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE")), variable("HF_HOME")) {
            (Some(cache), _) => cache.into(),
            (None, Some(home)) => Path::new(&home).join("hub"),
            (None, None) => files::user_cache()?.join("huggingface/hub"),
        };
    Ok(hub
        .join(format!("models--{}", pretrained.repository.replace('/', "--")))
        .join("snapshots")
        .join(pretrained.revision)
        .join(FILE))
}

pub fn read(pretrained: &Pretrained, from: WeightsFrom, progress: &Progress) -> Result<Vec<u8>> {
    let (name, url) = (pretrained.name, url(pretrained));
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
    let path = cached_path(pretrained)?;
    if let Some(bytes) = read(&path).ok().filter(|bytes| sha256(bytes) == pretrained.sha256) {
        return Ok(bytes);
    }
    let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    if variable("HF_HUB_OFFLINE").is_some_and(is_true) {
        refuse!(Remedy::NameWeights(url) => "HF_HUB_OFFLINE is set and the {name} weights are not in the cache");
    }
    // Whatever lies there is damaged.
    let _ = fs::remove_file(&path);
    let download = Download { urls: vec![url], path: path.clone(), sha256: Some(pretrained.sha256) };
    download.ensure_as(&format!("the {name} weights"), patience, progress)?;
    read(&path)
}
