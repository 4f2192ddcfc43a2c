//! Copying pictures into a subfolder for each class. Nothing is moved or replaced.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::error::{Error, Result, refuse};
use crate::files;
use crate::progress::Progress;
use crate::text::is_unprintable;

pub struct SortedFolder {
    pub path: PathBuf,
    subfolders: Vec<PathBuf>,
}

/// `name` as one visible part of a path, on any file system.
fn folder_name(name: &str) -> String {
    let tame = |character| {
        if is_unprintable(character) || matches!(character, '/' | '\\' | ':') { '_' } else { character }
    };
    let name: String = name.trim().chars().map(tame).take(60).collect();
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name }
}

impl SortedFolder {
    /// With a subfolder for each of `names`, which is made when it gets its first picture.
    pub fn new<'a>(path: &Path, names: impl Iterator<Item = &'a str>) -> Result<Self> {
        if path.exists() && !path.is_dir() {
            refuse!("{} is a file; name a folder for the copies", path.display());
        }
        let mut names: Vec<_> = names.enumerate().collect();
        // A name that is fit for a folder as it is has the first claim to it.
        names.sort_by_key(|(_, name)| folder_name(name) != *name);
        let (mut taken, mut subfolders) = (HashSet::default(), vec![PathBuf::new(); names.len()]);
        for (place, name) in names {
            let mut name = folder_name(name);
            // Some file systems ignore case.
            while !taken.insert(name.to_lowercase()) {
                name.push('_');
            }
            let subfolder = path.join(name);
            if fs::symlink_metadata(&subfolder).is_ok_and(|found| !found.is_dir()) {
                refuse!(
                    "{} is a link or a file, not a folder; name another folder for the copies",
                    subfolder.display()
                );
            }
            subfolders[place] = subfolder;
        }
        Ok(Self { path: path.to_owned(), subfolders })
    }

    /// Copies each file into the subfolder at its place. Returns how many were not there yet.
    pub fn copy(&self, pictures: &[(PathBuf, usize)], progress: &Progress) -> Result<usize> {
        progress.begin("Copying pictures", pictures.len() as u64, false);
        let (mut copied, mut numbers) = (0, HashMap::<PathBuf, u32>::default());
        // Earlier copies, which are read too if the folder lies inside an input.
        let own = fs::canonicalize(&self.path).ok();
        for (file, place) in pictures {
            progress.advance(1)?;
            let (subfolder, bytes) =
                (&self.subfolders[*place], fs::read(file).map_err(|cause| Error::unreadable(file, cause))?);
            let is_sorted = own.is_some()
                && fs::canonicalize(files::folder_of(file)).ok() == fs::canonicalize(subfolder).ok();
            if is_sorted {
                continue;
            }
            let wanted = subfolder.join(file.file_name().unwrap_or_default());
            // Going on from the last number keeps many files of one name from taking quadratic time.
            let number = numbers.entry(wanted.clone()).or_default();
            let is_new = fs::create_dir_all(subfolder).and_then(|()| place_copy(&bytes, &wanted, number));
            copied += usize::from(is_new.map_err(|cause| Error::unwritable(&wanted, files::reason(&cause)))?);
        }
        Ok(copied)
    }
}

/// Writes `bytes` as `wanted`, or under the next free number after `number` if another file has that
/// name. Returns false if it meets the same bytes there.
fn place_copy(bytes: &[u8], wanted: &Path, number: &mut u32) -> io::Result<bool> {
    loop {
        *number += 1;
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}."));
        name.push(wanted.extension().unwrap_or_default());
        let path = if *number == 1 { wanted.to_owned() } else { wanted.with_file_name(name) };
        if fs::symlink_metadata(&path).is_err() {
            let mut draft = files::draft(&path)?;
            draft.write_all(bytes)?;
            draft.persist_noclobber(path)?;
            return Ok(true);
        }
        if path.is_file() && fs::read(&path)? == bytes {
            return Ok(false);
        }
    }
}
