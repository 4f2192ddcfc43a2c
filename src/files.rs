//! Where the product keeps files, and how it writes one without ever leaving half of it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::base_strategy::{BaseStrategy, Xdg};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// How long the cache keeps what is not used.
pub const CACHE_LIFETIME: Duration = Duration::from_hours(30 * 24);

const DRAFT_SUFFIX: &str = ".draft";

fn xdg() -> Result<Xdg> {
    Xdg::new().map_err(|_| Error::Failed("there is no home directory; set HOME".into()))
}

/// The cache directory that all programs share.
pub fn user_cache() -> Result<PathBuf> {
    Ok(xdg()?.cache_dir())
}

/// Downloads and decoded pictures: anything here can be made again.
pub fn cache() -> Result<PathBuf> {
    Ok(user_cache()?.join("perceptui"))
}

/// Saved runs and label corrections.
pub fn state() -> Result<PathBuf> {
    let base = xdg()?;
    Ok(base.state_dir().unwrap_or_else(|| base.data_dir()).join("perceptui"))
}

pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(|cause| Error::unwritable(path, cause))
}

/// What went wrong, in a few words and with no path or number.
pub fn reason(cause: &io::Error) -> String {
    if cause.kind() == io::ErrorKind::NotFound {
        "no such file or folder".into()
    } else {
        cause.kind().to_string()
    }
}

/// The folder that holds `path`, which for a bare name is the current one.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The names in a folder. One that cannot be read has none.
pub fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
}

/// How long ago a file was last written.
pub fn age(path: &Path) -> Option<Duration> {
    Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Whether the file system lacks the call that failed, as network ones may lack locks or syncing.
pub fn is_unsupported(cause: &io::Error) -> bool {
    use libc::{EINVAL, ENOLCK, ENOSYS, ENOTSUP, ENOTTY, EOPNOTSUPP};
    cause
        .raw_os_error()
        .is_some_and(|code| [ENOLCK, ENOSYS, ENOTSUP, EOPNOTSUPP, EINVAL, ENOTTY].contains(&code))
}

/// What the unfinished versions of `path` are called, up to their random ending.
pub fn draft_prefix(path: &Path) -> String {
    // A name may have 255 bytes, and the draft's has more around it.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!(".{}.", &name[..name.floor_char_boundary(230)])
}

/// A file beside `path` that vanishes unless it is given to [`publish`]. If the process is killed, the
/// next draft of `path` clears it.
pub fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let (folder, prefix) = (folder_of(path), draft_prefix(path));
    let earlier = names_in(folder).filter(|name| name.starts_with(&prefix) && name.ends_with(DRAFT_SUFFIX));
    for abandoned in earlier.map(|name| folder.join(name)).filter(|draft| is_abandoned(draft)) {
        let _ = fs::remove_file(abandoned);
    }
    let draft = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(DRAFT_SUFFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        // The library's message names the draft, which means nothing to the user.
        .map_err(|cause| io::Error::new(cause.kind(), reason(&cause)))?;
    let _ = draft.as_file().try_lock();
    Ok(draft)
}

/// A writer locks its draft before the first byte. Where that tells nothing, only age does.
fn is_abandoned(draft: &Path) -> bool {
    let written = File::open(draft).ok().filter(|file| file.metadata().is_ok_and(|file| file.len() > 0));
    match written.map(|file| file.try_lock_shared()) {
        Some(Ok(())) => true,
        Some(Err(TryLockError::WouldBlock)) => false,
        _ => age(draft).is_some_and(|age| age > Duration::from_hours(1)),
    }
}

/// On macOS `sync_all` asks for a flush of the drive itself, which SMB shares refuse.
fn sync(file: &File) -> io::Result<()> {
    let plainly = |cause| if is_unsupported(&cause) { Ok(rustix::fs::fsync(file)?) } else { Err(cause) };
    file.sync_all().or_else(plainly).or_else(|cause| if is_unsupported(&cause) { Ok(()) } else { Err(cause) })
}

/// Puts a finished draft in the place of `path`, in one step.
pub fn publish(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    if let Ok(replaced) = fs::metadata(path) {
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    sync(draft.as_file())?;
    draft.persist(path)?;
    Ok(())
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    // Write through a symbolic link, not over it.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let mut draft = draft(&target)?;
        draft.as_file_mut().write_all(bytes)?;
        publish(draft, &target)
    };
    write().map_err(|cause| Error::unwritable(path, cause))
}

/// A private file that vanishes when it is closed.
pub fn temporary() -> Result<File> {
    tempfile::tempfile().map_err(|cause| Error::unwritable(&std::env::temp_dir(), reason(&cause)))
}

/// A key that changes when the file does, found without reading it.
pub fn stamp(path: &Path) -> Option<u64> {
    let file = fs::metadata(path).ok()?;
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(i64::cast_unsigned);
    Some(xxh3_64(bytemuck::cast_slice(&[times, [file.dev(), file.ino(), file.len(), 0]])))
}
