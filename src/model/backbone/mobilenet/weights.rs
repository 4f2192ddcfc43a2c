//! Where the pretrained weights come from: a file, or the Hugging Face hub and its usual cache.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::download::{Download, sha256};
use crate::error::{Remedy, refuse};
use crate::progress::Progress;
use crate::{Error, Result, files};

const REPOSITORY: &str = "timm/mobilenetv4_conv_small.e2400_r224_in1k";
const REVISION: &str = "331fb803779522b685cf942e15f914fb6741c1eb";
const FILE: &str = "model.safetensors";
const SHA256: &str = "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4";

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn url() -> String {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    format!("{}/{REPOSITORY}/resolve/{REVISION}/{FILE}", endpoint.trim_end_matches('/'))
}

fn cached_path() -> Result<PathBuf> {
    let hub =
        match (variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE")), variable("HF_HOME")) {
            (Some(cache), _) => cache.into(),
            (None, Some(home)) => Path::new(&home).join("hub"),
            (None, None) => files::user_cache()?.join("huggingface/hub"),
        };
    Ok(hub
        .join(format!("models--{}", REPOSITORY.replace('/', "--")))
        .join("snapshots")
        .join(REVISION)
        .join(FILE))
}

pub fn read(file: Option<&Path>, progress: &Progress) -> Result<Vec<u8>> {
    let read = |path: &Path| fs::read(path).map_err(|cause| Error::unreadable(path, cause));
    if let Some(path) = file {
        let bytes = read(path)?;
        if sha256(&bytes) != SHA256 {
            refuse!(
                "{}: these are not the MobileNet weights, or they are damaged; fetch {}",
                path.display(),
                url()
            );
        }
        return Ok(bytes);
    }
    let path = cached_path()?;
    if let Some(bytes) = read(&path).ok().filter(|bytes| sha256(bytes) == SHA256) {
        return Ok(bytes);
    }
    let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    if variable("HF_HUB_OFFLINE").is_some_and(is_true) {
        refuse!(Remedy::NameWeights(url()) => "HF_HUB_OFFLINE is set and the MobileNet weights are not in the cache");
    }
    // Whatever lies there is damaged.
    let _ = fs::remove_file(&path);
    Download { urls: vec![url()], path: path.clone(), sha256: Some(SHA256) }.ensure(progress)?;
    read(&path)
}
