//! The Hugging Face hub: its addresses and its cache, under the variables that its own client reads.

use std::env;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use crate::download::{Check, Download};
use crate::error::Result;
use crate::files;
use crate::progress::Progress;

const HUB: &str = "https://huggingface.co";

/// One revision of a file in a model's repository.
pub struct HubFile<'a> {
    pub repository: &'a str,
    pub revision: &'a str,
    pub name: &'a str,
    pub sha256: &'a str,
}

impl HubFile<'_> {
    pub fn url(&self) -> String {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.into());
        let Self { repository, revision, name, .. } = self;
        format!("{}/{repository}/resolve/{revision}/{name}", endpoint.trim_end_matches('/'))
    }

    pub fn cached_path(&self) -> Result<PathBuf> {
        let folder = |name| variable(name).map(|text| expand(&text));
        let cache = folder("HF_HUB_CACHE")
            .or_else(|| folder("HUGGINGFACE_HUB_CACHE"))
            .or_else(|| Some(folder("HF_HOME")?.join("hub")));
        let cache = cache.map_or_else(|| files::user_cache().map(|all| all.join("huggingface/hub")), Ok)?;
        let model = format!("models--{}", self.repository.replace('/', "--"));
        Ok(cache.join(model).join("snapshots").join(self.revision).join(self.name))
    }

    /// Fetches it into the cache unless it is there. `title` names it on the progress bar.
    pub fn download(&self, title: &str, patience: Duration, progress: &Progress) -> Result<()> {
        let url = self.url();
        let token = token_for(&url, variable);
        Download { urls: vec![url], path: self.cached_path()?, check: Check::Sha256(self.sha256), token }
            .ensure_as(title, patience, progress)
    }
}

/// The variable that forbids downloads, if one does. The first that is set decides.
pub fn offline_variable() -> Option<&'static str> {
    let (name, value) = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]
        .into_iter()
        .find_map(|name| Some((name, variable(name)?)))?;
    is_true(&value).then_some(name)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_true(value: &str) -> bool {
    ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str())
}

/// A token raises the hub's rate limit. Another endpoint is often a stranger's mirror, and gets none.
fn token_for(url: &str, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let is_hub = url.strip_prefix(HUB).is_some_and(|path| path.starts_with('/'));
    let is_withheld = variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some_and(|value| is_true(&value));
    let token = variable("HF_TOKEN")?.trim().to_owned();
    let fits_a_header = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    (is_hub && !is_withheld && fits_a_header).then_some(token)
}

/// Fills in a leading `~` and any part that is `$NAME` or `${NAME}`. No shell has done so for a value
/// from a Dockerfile or a service's settings.
fn expand(text: &str) -> PathBuf {
    let expand_part = |(place, part): (usize, Component)| {
        let value = part.as_os_str().to_str().and_then(|part| match part {
            "~" if place == 0 => env::home_dir().map(PathBuf::into_os_string),
            _ => env::var_os(part.strip_prefix('$')?.trim_matches(['{', '}'])),
        });
        value.unwrap_or_else(|| part.as_os_str().to_owned())
    };
    let parts: Vec<_> = Path::new(text).components().enumerate().map(expand_part).collect();
    Path::new(&parts.join("/".as_ref())).components().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hub_itself_gets_the_token() {
        let with_token = |name: &str| (name == "HF_TOKEN").then(|| "hf_made_up\n".to_owned());
        assert_eq!(token_for("https://huggingface.co/a/b", with_token).as_deref(), Some("hf_made_up"));
        for other in [
            "https://mirror.example/a/b",
            "http://huggingface.co/a/b",
            "https://huggingface.co.example/a/b",
            "https://huggingface.co@mirror.example/a/b",
        ] {
            assert_eq!(token_for(other, with_token), None, "{other}");
        }
        let withheld = |name: &str| with_token(name).or(Some("1".into()));
        assert_eq!(token_for("https://huggingface.co/a/b", withheld), None);
    }
}
