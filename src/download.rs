//! Fetching a file into the cache: whole and checked, or not at all.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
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
/// The waits before asking a server again, for as long as it sends nothing new.
const BACKOFF: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(2)];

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

/// How to tell that the right file has come.
pub enum Check<'a> {
    Sha256(&'a str),
    /// For a file with no published hash. The error says what is wrong with it.
    Contents(&'a dyn Fn(&Path) -> Result<(), String>),
}

impl Check<'_> {
    fn apply(&self, path: &Path) -> Result<(), String> {
        let bytes = fs::read(path).map_err(|cause| cause.to_string())?;
        match self {
            _ if bytes.trim_ascii_start().starts_with(b"<") => {
                Err("a web page came instead of the file, perhaps from a proxy or a sign-in".into())
            }
            Self::Sha256(expected) if sha256(&bytes) == *expected => Ok(()),
            Self::Sha256(_) => Err("the file arrived damaged: its SHA-256 hash is wrong".into()),
            Self::Contents(check) => check(path),
        }
    }
}

pub struct Download<'a> {
    /// Tried in order.
    pub urls: Vec<String>,
    pub path: PathBuf,
    pub check: Check<'a>,
    /// Sent to the first of `urls` alone: not to the others, and not after a redirect.
    pub token: Option<String>,
}

/// Why a request did not bring the file, sorted by what to do next.
enum Failure {
    /// Ask this server again, after the wait that it named if it did.
    Transient(String, Option<Duration>),
    /// Go on to the next mirror.
    Permanent(String),
    /// No server can help: the disk is full, or the job was cancelled.
    Fatal(Error),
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
        let (agent, title) = (agent(patience), format!("Downloading {name}"));
        let unwritable = |cause| Error::unwritable(&self.path, cause);
        let (mut token, mut reason) = (self.token.as_deref(), String::new());
        for url in &self.urls {
            let mut draft = files::draft(&self.path).map_err(unwritable)?;
            let (file, path, token) = (draft.as_file_mut(), &self.path, token.take());
            let transfer =
                Transfer { agent: &agent, url, token, file, path, length: 0, title: &title, progress };
            let fetched = transfer.run(3 * patience);
            match fetched.and_then(|()| self.check.apply(draft.path()).map_err(Failure::Permanent)) {
                Ok(()) => return files::publish(draft, &self.path).map_err(unwritable),
                Err(Failure::Fatal(cause)) => return Err(cause),
                Err(Failure::Transient(why, _) | Failure::Permanent(why)) => reason = why,
            }
            progress.advance(0)?;
        }
        let (url, path) = (&self.urls[0], self.path.display());
        Err(Error::Failed(format!(
            "the download failed ({reason}); fetch {url} some other way and save it as {path}"
        )))
    }
}

/// One file from one server, over as many requests as it takes.
struct Transfer<'a> {
    agent: &'a ureq::Agent,
    url: &'a str,
    token: Option<&'a str>,
    file: &'a mut File,
    /// Where the file is to end up.
    path: &'a Path,
    /// How much of the file has come.
    length: u64,
    title: &'a str,
    progress: &'a Progress,
}

impl Transfer<'_> {
    /// A server that asks for more than `longest_wait` is given up.
    fn run(mut self, longest_wait: Duration) -> Result<(), Failure> {
        self.progress.begin(self.title, 0, false);
        let (mut waits, mut furthest) = (BACKOFF.iter(), 0);
        loop {
            let (reason, asked) = match self.request().and_then(|response| self.receive(response)) {
                Err(Failure::Transient(reason, asked)) => (reason, asked),
                ended => return ended,
            };
            if self.length > furthest {
                (waits, furthest) = (BACKOFF.iter(), self.length);
            }
            let wait = waits.next().map(|&wait| wait.max(asked.unwrap_or_default()));
            let wait = wait.filter(|&wait| wait <= longest_wait).ok_or(Failure::Permanent(reason))?;
            let end = Instant::now() + wait;
            while Instant::now() < end {
                self.progress.advance(0).map_err(Failure::Fatal)?;
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }

    /// Asks for what is still missing. The answer's body goes on from `self.length`.
    fn request(&mut self) -> Result<Response<ureq::Body>, Failure> {
        let mut request = self.agent.get(self.url);
        if let Some(token) = self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if self.length > 0 {
            request = request.header("Range", format!("bytes={}-", self.length));
        }
        let response = request.call().map_err(|cause| {
            // A server that was never reached is not waited for twice.
            let was_cut = matches!(&cause, ureq::Error::Io(cause) if is_cut(cause));
            if was_cut || self.length > 0 {
                Failure::Transient(cause.to_string(), None)
            } else {
                Failure::Permanent(cause.to_string())
            }
        })?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let reason = format!("the server answered {}", response.status());
        let goes_on = header("Content-Range")
            .is_some_and(|range| range.starts_with(&format!("bytes {}-", self.length)));
        match response.status().as_u16() {
            206 if goes_on => Ok(response),
            // A server may ignore the range and send everything.
            200 => self.start_over().map(|()| response),
            206 | 416 => self.start_over().and(Err(Failure::Transient(reason, None))),
            // An expired token is refused even for a public file.
            401 if self.token.take().is_some() => self.request(),
            408 | 429 | 500 | 502..=504 => {
                let seconds = header("Retry-After").and_then(|seconds| seconds.parse().ok());
                Err(Failure::Transient(reason, seconds.map(Duration::from_secs)))
            }
            _ => Err(Failure::Permanent(reason)),
        }
    }

    fn receive(&mut self, response: Response<ureq::Body>) -> Result<(), Failure> {
        let total = response.body().content_length().map_or(0, |rest| rest.saturating_add(self.length));
        self.progress.begin(self.title, total, false);
        self.progress.advance(self.length).map_err(Failure::Fatal)?;
        let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 16]);
        let cut = |cause| Failure::Transient(format!("the connection was cut: {cause}"), None);
        while let length @ 1.. = body.read(&mut buffer).map_err(cut)? {
            self.length += length as u64;
            if self.length > LARGEST {
                return Err(Failure::Permanent("the server sent far more than the file holds".into()));
            }
            self.file.write_all(&buffer[..length]).map_err(|cause| self.unwritable(&cause))?;
            self.progress.advance(length as u64).map_err(Failure::Fatal)?;
        }
        Ok(())
    }

    fn start_over(&mut self) -> Result<(), Failure> {
        self.length = 0;
        self.file.set_len(0).and_then(|()| self.file.rewind()).map_err(|cause| self.unwritable(&cause))
    }

    fn unwritable(&self, cause: &io::Error) -> Failure {
        Failure::Fatal(Error::unwritable(self.path, cause))
    }
}

fn is_cut(cause: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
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
        .http_status_as_error(false)
        .redirect_auth_headers(RedirectAuthHeaders::Never)
        .user_agent(concat!("perceptui/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience))
        .timeout_recv_response(Some(2 * patience))
        .timeout_per_read(Some(Duration::from_mins(1)));
    config.build().into()
}
