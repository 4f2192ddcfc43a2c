//! What was slow to make from a picture, kept in one small file a picture.
//!
//! Each file ends in a checksum, so one that was cut short or is being written counts as absent.
//! A cache that cannot be written only costs time, so failures pass in silence.

use std::fs;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::files;
use crate::schema::PictureFormat;

const DAY: Duration = Duration::from_hours(24);

pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn new(format: &PictureFormat) -> Self {
        let PictureFormat { width, height, channels, resample, features, tone } = format;
        let [low, high] = tone.range.unwrap_or([0.0, 1.0]);
        let name =
            format!("{features}-{width}x{height}x{channels}-{resample}-{:?}-{low}-{high}", tone.background);
        Self { folder: files::cache().ok().map(|cache| cache.join("pictures").join(name)) }
    }

    pub fn exists(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.is_dir())
    }

    pub fn get(&self, key: u64) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.folder.as_ref()?.join(format!("{key:016x}"))).ok()?;
        let sum = entry.split_off(entry.len().checked_sub(8)?);
        (sum == xxh3_64(&entry).to_le_bytes()).then_some(entry)
    }

    pub fn put(&self, key: u64, parts: &[&[u8]]) {
        // Private, because the entries are small copies of the user's pictures.
        if let Some(folder) =
            self.folder.as_ref().filter(|folder| files::create_private_folder(folder).is_ok())
        {
            let mut entry = parts.concat();
            entry.extend(xxh3_64(&entry).to_le_bytes());
            let _ = fs::write(folder.join(format!("{key:016x}")), entry);
        }
    }

    /// Deletes the entries, of any format, that have long gone unread. It looks once a day.
    pub fn drop_unused(&self) {
        let Some(all) = self.folder.as_deref().and_then(Path::parent) else { return };
        let age = |time: std::io::Result<SystemTime>| time.ok()?.elapsed().ok();
        let mark = all.join("tidied");
        let is_tidy = age(fs::metadata(&mark).and_then(|mark| mark.modified())).is_some_and(|age| age < DAY);
        if is_tidy || fs::write(&mark, "").is_err() {
            return;
        }
        for entry in WalkDir::new(all).min_depth(2).max_depth(2).into_iter().flatten() {
            let unread = entry.metadata().ok().and_then(|file| age(file.accessed()));
            if unread.is_some_and(|unread| unread > files::CACHE_LIFETIME) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
