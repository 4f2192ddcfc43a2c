//! The 800 photos of `cats-dogs`, out of a zip file that holds more.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::download::{Check, Download, hexadecimal, urls};
use crate::error::{Error, Result};
use crate::files;
use crate::progress::Progress;

pub const FOLDER: &str = "photos";
const ARCHIVE: &str = "cats_and_dogs_filtered.zip";
const MIRRORS: [&str; 2] = [
    "https://download.mlcc.google.com/mledu-datasets",
    "https://storage.googleapis.com/tensorflow-1-public/course2",
];
/// Of the photos, joined: the zip file itself has no published hash.
const SHA256: &str = "a262cf182b53ea0aa5d8c3829d3abbe92f9be2ba36807eebaedb90c20737f516";
const EACH_CLASS: usize = 400;
const FOR_TRAINING: usize = 300;

pub fn fetch(cache: &Path, progress: &Progress) -> Result<PathBuf> {
    let (folder, archive) = (cache.join(FOLDER), cache.join(ARCHIVE));
    if folder.is_dir() {
        return Ok(folder);
    }
    let urls = urls(&MIRRORS, "cats-dogs", ARCHIVE);
    let holds_the_photos = |archive: &Path| {
        read_photos(archive, SHA256, |_, _| Ok(())).map_err(|cause| format!("cannot unpack it: {cause}"))
    };
    Download { urls, path: archive.clone(), check: Check::Contents(&holds_the_photos), token: None }
        .ensure(progress)?;
    let draft = tempfile::tempdir_in(cache).map_err(|cause| Error::unwritable(cache, cause))?;
    let unpacked = unpack(&archive, draft.path(), SHA256);
    // Whole or damaged, the zip file is of no further use.
    let _ = fs::remove_file(&archive);
    unpacked
        .map_err(|cause| Error::Failed(format!("cannot unpack {}: {cause}; try again", archive.display())))?;
    match fs::rename(draft.path(), &folder) {
        Err(cause) if !folder.is_dir() => Err(Error::unwritable(&folder, cause)),
        _ => Ok(folder),
    }
}

fn unpack(archive: &Path, folder: &Path, sha256: &str) -> Result<(), Box<dyn std::error::Error>> {
    read_photos(archive, sha256, |place, photo| {
        let path = folder.join(place);
        fs::create_dir_all(files::folder_of(&path))?;
        fs::write(path, photo)
    })
}

/// Gives `take` each photo with its place in the data set, and then checks their hash.
fn read_photos(
    archive: &Path,
    sha256: &str,
    take: impl Fn(&str, &[u8]) -> io::Result<()>,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(archive)?))?;
    let mut hasher = Sha256::new();
    for class in ["cat", "dog"] {
        for number in 0..EACH_CLASS {
            let name = format!("{class}.{number}.jpg");
            let mut photo = Vec::new();
            let entry = archive.by_name(&format!("cats_and_dogs_filtered/train/{class}s/{name}"))?;
            entry.take(10_000_000).read_to_end(&mut photo)?;
            hasher.update(&photo);
            let part = if number < FOR_TRAINING { "train" } else { "test" };
            take(&format!("{part}/{class}/{name}"), &photo)?;
        }
    }
    if hexadecimal(hasher) == sha256 {
        Ok(())
    } else {
        Err("the photos are damaged: their hash is wrong".into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_photos_are_split_and_checked() {
        let scratch = tempfile::tempdir().unwrap();
        let archive = scratch.path().join(ARCHIVE);
        let (mut writer, mut joined) = (zip::ZipWriter::new(File::create(&archive).unwrap()), Vec::new());
        for (class, number) in
            ["cat", "dog"].iter().flat_map(|class| (0..400).map(move |number| (class, number)))
        {
            let name = format!("cats_and_dogs_filtered/train/{class}s/{class}.{number}.jpg");
            writer.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(name.as_bytes()).unwrap();
            joined.extend(name.bytes());
        }
        writer.finish().unwrap();
        unpack(&archive, scratch.path(), &crate::download::sha256(&joined)).unwrap();
        let count = |part: &str| fs::read_dir(scratch.path().join(part)).unwrap().count();
        assert_eq!((count("train/dog"), count("test/cat")), (300, 100));
        assert!(unpack(&archive, scratch.path(), SHA256).unwrap_err().to_string().contains("damaged"));
    }
}
