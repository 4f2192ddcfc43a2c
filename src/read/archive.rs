//! Zip files, which hold either one table or folders of pictures.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use zip::ZipArchive;

use super::picture::{has_picture_extension, is_clutter};
use crate::error::{Error, Result, refuse};
use crate::progress::Progress;
use crate::text::{guess_encoding, some_of};
use crate::{files, memory};

pub struct Archive {
    name: String,
    zip: ZipArchive<BufReader<File>>,
    entries: Vec<Entry>,
}

struct Entry {
    index: usize,
    path: PathBuf,
    size: u64,
}

impl Archive {
    pub fn open(name: &str, file: File) -> Result<Self> {
        let damaged = |cause| Error::unreadable(name, format!("{cause}; pack or download it again"));
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let mut raw = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            raw.extend(entry.is_file().then(|| (index, entry.name_raw().to_vec(), entry.size())));
        }
        let names: Vec<u8> = raw.iter().flat_map(|(_, name, _)| name).copied().collect();
        let encoding = guess_encoding(&names, true);
        let entry = |(index, name, size): (usize, Vec<u8>, u64)| {
            let name = encoding.decode_without_bom_handling(&name).0.replace('\\', "/");
            // Only plain parts are kept, so that no name leads out of the folder it is unpacked in.
            let parts = Path::new(&name).components().filter(|part| matches!(part, Component::Normal(_)));
            let path: PathBuf = parts.collect();
            (!path.iter().any(is_clutter) && path.file_name().is_some()).then_some(Entry {
                index,
                path,
                size,
            })
        };
        let entries: Vec<Entry> = raw.into_iter().filter_map(entry).collect();
        let size = entries.iter().fold(0, |size: u64, entry| size.saturating_add(entry.size));
        memory::require(&format!("unpacking {name}"), size, |_| None)?;
        Ok(Self { name: name.to_owned(), zip, entries })
    }

    /// The archive in `path`, if that is a zip file of mostly pictures.
    pub fn of_pictures(path: &Path) -> Result<Option<Self>> {
        let mut start = [0; 4];
        let is_zip = |file: &mut File| file.read_exact(&mut start).is_ok() && start == *b"PK\x03\x04";
        let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten().take_if(is_zip) else {
            return Ok(None);
        };
        let archive = Self::open(&path.display().to_string(), file)?;
        let pictures = archive.entries.iter().filter(|entry| has_picture_extension(&entry.path)).count();
        Ok((2 * pictures > archive.entries.len() && !archive.is_workbook()).then_some(archive))
    }

    /// Excel's and `LibreOffice`'s files are zip files too.
    pub fn is_workbook(&self) -> bool {
        let is_part = |path: &Path| path.starts_with("xl") || path == Path::new("content.xml");
        self.entries.iter().any(|entry| is_part(&entry.path))
    }

    fn extract(&mut self, place: usize, out: &mut File) -> Result<()> {
        let Entry { index, size, .. } = self.entries[place];
        let entry = self.zip.by_index(index).map_err(|cause| Error::unreadable(&self.name, cause))?;
        // The stated sizes were checked against the memory, so no entry may exceed its own.
        match io::copy(&mut entry.take(size + 1), out) {
            Ok(copied) if copied == size => Ok(()),
            Ok(_) => Err(Error::unreadable(&self.name, "its sizes are wrong; pack or download it again")),
            Err(cause) => Err(Error::unreadable(&self.name, cause)),
        }
    }

    /// The one table in the archive, as a temporary file.
    pub fn into_table(mut self) -> Result<File> {
        let is_prose = |entry: &Entry| {
            let name = entry.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            name.starts_with("readme") || name.starts_with("licen")
        };
        let tables: Vec<usize> =
            (0..self.entries.len()).filter(|&place| !is_prose(&self.entries[place])).collect();
        let [only] = tables[..] else {
            let names = some_of(self.entries.iter().map(|entry| entry.path.display()), 5);
            refuse!(
                "{}: it does not hold exactly one table ({names}); unpack it and name the file",
                self.name
            )
        };
        let mut file = files::temporary()?;
        self.extract(only, &mut file)?;
        file.rewind().map_err(|cause| Error::unreadable(&self.name, cause))?;
        Ok(file)
    }

    /// Unpacks the archive, which is at `path`, into the cache, unless it is there already.
    pub fn unpack(mut self, path: &Path, progress: &Progress) -> Result<PathBuf> {
        let cache = files::cache()?.join("archives");
        let folder = cache.join(format!("{:016x}", files::stamp(path).unwrap_or_default()));
        let _ = File::open(&folder).and_then(|used| used.set_modified(SystemTime::now()));
        drop_unused(&cache);
        if folder.is_dir() {
            return Ok(folder);
        }
        files::create_private_folder(&cache)?;
        let draft = tempfile::tempdir_in(&cache).map_err(|cause| Error::unwritable(&cache, cause))?;
        progress.begin(format!("Unpacking {}", self.name), self.entries.len() as u64, false);
        for place in 0..self.entries.len() {
            let target = draft.path().join(&self.entries[place].path);
            let file = fs::create_dir_all(files::folder_of(&target)).and_then(|()| File::create(&target));
            self.extract(place, &mut file.map_err(|cause| Error::unwritable(&target, cause))?)?;
            progress.advance(1)?;
        }
        match fs::rename(draft.path(), &folder) {
            Err(cause) if !folder.is_dir() => Err(Error::unwritable(&folder, cause)),
            _ => Ok(folder),
        }
    }
}

fn drop_unused(cache: &Path) {
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let age =
            entry.metadata().and_then(|folder| folder.modified()).ok().and_then(|used| used.elapsed().ok());
        if age.is_some_and(|age| age > files::CACHE_LIFETIME) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
