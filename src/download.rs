//! Fetching a file into the cache: whole and checked, or not at all.

use std::fmt::Write as _;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, Result};
use crate::files;
use crate::progress::Progress;

/// Names a server to ask instead of the public ones, as `URL/DATA-SET/FILE`.
const MIRROR_VARIABLE: &str = "PERCEPTUI_MIRROR";
/// More than any file we fetch, so that a wrong server cannot fill the disk.
const LARGEST: u64 = 200_000_000;
/// How long to wait for a server's address, and again for a connection to it.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub fn urls(mirrors: &[&str], data_set: &str, file: &str) -> Vec<String> {
    match std::env::var(MIRROR_VARIABLE) {
        Ok(mirror) if !mirror.is_empty() => {
            vec![format!("{}/{data_set}/{file}", mirror.trim_end_matches('/'))]
        }
        _ => mirrors.iter().map(|mirror| format!("{mirror}/{file}")).collect(),
    }
}

pub fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

pub fn sha256(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub struct Download<'a> {
    /// Tried in order.
    pub urls: Vec<String>,
    pub path: PathBuf,
    pub sha256: Option<&'a str>,
}

impl Download<'_> {
    /// Fetches the file unless it is there.
    pub fn ensure(&self, progress: &Progress) -> Result<()> {
        self.ensure_as(&self.path.file_name().unwrap_or_default().to_string_lossy(), PATIENCE, progress)
    }

    /// As [`Self::ensure`], with a name for the progress bar and a limit in place of [`PATIENCE`].
    pub fn ensure_as(&self, name: &str, patience: Duration, progress: &Progress) -> Result<()> {
        if self.path.is_file() {
            return Ok(());
        }
        let folder = files::folder_of(&self.path);
        fs::create_dir_all(folder).map_err(|cause| Error::unwritable(folder, cause))?;
        let mut failure = String::new();
        for url in &self.urls {
            match self.fetch(&agent(patience), url, &format!("Downloading {name}"), progress) {
                Ok(()) => return Ok(()),
                Err(cause) => failure = cause.to_string(),
            }
            progress.advance(0)?;
        }
        let (url, path) = (&self.urls[0], self.path.display());
        Err(Error::Failed(format!(
            "the download failed ({failure}); fetch {url} some other way and save it as {path}"
        )))
    }

    fn fetch(
        &self,
        agent: &ureq::Agent,
        url: &str,
        title: &str,
        progress: &Progress,
    ) -> Result<(), Box<dyn std::error::Error>> {
        progress.begin(title, 0, false);
        let mut body = agent.get(url).call()?.into_body();
        progress.begin(title, body.content_length().unwrap_or(0), false);
        let mut reader = body.with_config().limit(LARGEST).reader();
        let (mut draft, mut hasher) = (files::draft(&self.path)?, Sha256::new());
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = reader.read(&mut buffer)? {
            draft.as_file_mut().write_all(&buffer[..length])?;
            hasher.update(&buffer[..length]);
            progress.advance(length as u64)?;
        }
        if self.sha256.is_some_and(|expected| hexadecimal(hasher) != expected) {
            return Err("the file arrived damaged: its SHA-256 hash is wrong".into());
        }
        Ok(files::publish(draft, &self.path)?)
    }
}

/// `ureq` reads the proxy variables by itself.
#[expect(deprecated, reason = "ring builds in seconds, and what we fetch is public and checked by its hash")]
fn agent(patience: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .user_agent(concat!("perceptui/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_recv_response(Some(2 * patience))
        .timeout_per_read(Some(Duration::from_mins(1)));
    config.build().into()
}
