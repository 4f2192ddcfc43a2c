//! IDX files, the format of MNIST: two zero bytes, a type, a count of dimensions, each dimension as
//! a big-endian 32-bit number, and then the values.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Remedy, Result, refuse};
use crate::memory;
use crate::text::grouped;

const UNSIGNED_BYTES: u8 = 0x08;

pub struct IdxFile {
    path: PathBuf,
    embedded: Option<&'static [u8]>,
}

impl IdxFile {
    pub fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), embedded: None }
    }

    pub fn embedded(bytes: &'static [u8]) -> Self {
        Self { path: "embedded".into(), embedded: Some(bytes) }
    }

    fn damaged(&self, cause: &io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::unreadable(&self.path, "it ends too early; download it again")
            }
            _ => Error::unreadable(&self.path, cause),
        }
    }

    /// The dimensions, and a reader that stands at the first value.
    fn open(&self) -> Result<(Vec<usize>, Box<dyn Read>)> {
        let start = || {
            let mut source: Box<dyn BufRead> = match self.embedded {
                Some(bytes) => Box::new(bytes),
                None => Box::new(BufReader::with_capacity(1 << 16, File::open(&self.path)?)),
            };
            // By content, because browsers unpack a download and keep its name.
            let is_gzip = source.fill_buf()?.starts_with(&[0x1f, 0x8b]);
            let mut source: Box<dyn Read> =
                if is_gzip { Box::new(MultiGzDecoder::new(source)) } else { source };
            let mut word = [0; 4];
            source.read_exact(&mut word)?;
            let [0, 0, UNSIGNED_BYTES, count @ 1..=4] = word else {
                return Err(io::Error::other("it is not an IDX file of unsigned bytes, as MNIST's are"));
            };
            let mut dimension = |_| source.read_exact(&mut word).map(|()| u32::from_be_bytes(word) as usize);
            Ok(((0..count).map(&mut dimension).collect::<io::Result<_>>()?, source))
        };
        start().map_err(|cause| self.damaged(&cause))
    }

    /// Fills `values` with the whole of the file's.
    fn read(&self, values: &mut [u8]) -> Result<()> {
        let (_, mut source) = self.open()?;
        // Reading on to the end is what checks a gzip file's sum.
        match source.read_exact(values).and_then(|()| source.read(&mut [0])) {
            Ok(0) => Ok(()),
            Ok(_) => {
                Err(Error::unreadable(&self.path, "it is longer than its header says; download it again"))
            }
            Err(cause) => Err(self.damaged(&cause)),
        }
    }
}

/// A file of pictures, not yet read, and their labels.
pub struct IdxSet {
    images: IdxFile,
    pub count: usize,
    /// Height, width and channels.
    pub shape: [usize; 3],
    pub labels: Option<Vec<u8>>,
}

impl IdxSet {
    pub fn new(images: IdxFile, labels: Option<&IdxFile>) -> Result<Self> {
        let path = images.path.display();
        let (count, shape) = match images.open()?.0[..] {
            [count @ (1..), height @ 1..=4096, width @ 1..=4096] => (count, [height, width, 1]),
            [count @ (1..), height @ 1..=4096, width @ 1..=4096, channels @ (1 | 3)] => {
                (count, [height, width, channels])
            }
            ref other => {
                refuse!("{path}: its dimensions are {other:?}, but pictures need count, height and width")
            }
        };
        let bytes = count as u64 * (shape.iter().product::<usize>() as u64 + 16);
        memory::require(&format!("{path}"), bytes, |_| None)?;
        let labels = match labels {
            Some(file) if file.open()?.0 != [count] => refuse!(
                "{} does not hold one label for each of the {} pictures of {path}; use files from the same data set",
                file.path.display(),
                grouped(count),
            ),
            Some(file) => {
                let mut codes = vec![0; count];
                file.read(&mut codes)?;
                Some(codes)
            }
            None => None,
        };
        Ok(Self { images, count, shape, labels })
    }

    pub fn bytes(&self) -> usize {
        self.count * self.shape.iter().product::<usize>()
    }

    pub fn read(&self, pixels: &mut [u8]) -> Result<()> {
        self.images.read(pixels)
    }

    /// The set whose pictures are in `path`, with the labels that lie beside it.
    pub fn beside(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace("images", "labels").replace("idx3", "idx1");
        let bare = name.trim_end_matches(".gz");
        let labels = [bare.to_owned(), format!("{bare}.gz")].map(|name| path.with_file_name(name));
        let labels = labels.iter().find(|labels| labels.is_file() && *labels != path);
        Self::new(IdxFile::at(path), labels.map(|path| IdxFile::at(path)).as_ref())
    }
}

pub fn holds_pictures(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.')
        && name.contains("images")
        && (name.contains("idx") || name.contains("ubyte"))
        && path.is_file()
}

/// Whether `path` is a file of IDX pictures, or a folder with one in it.
pub fn is_idx(path: &Path) -> bool {
    holds_pictures(path)
        || fs::read_dir(path).into_iter().flatten().flatten().any(|entry| holds_pictures(&entry.path()))
}

/// The training set and the test set in `folder`, if it is a folder of IDX files.
pub fn find(folder: &Path) -> Result<Option<(IdxSet, Option<IdxSet>)>> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::unreadable(folder, cause))?;
    let mut files: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| holds_pictures(path)).collect();
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // A file that is there both packed and unpacked counts once.
    files.sort();
    files.dedup_by_key(|path| name(path).trim_end_matches(".gz").to_owned());
    let (tests, trains): (Vec<_>, Vec<_>) =
        files.iter().partition(|path| name(path).contains("t10k") || name(path).contains("test"));
    match (&trains[..], &tests[..]) {
        ([], []) => Ok(None),
        ([only], []) | ([], [only]) => Ok(Some((IdxSet::beside(only)?, None))),
        ([train], [test]) => Ok(Some((IdxSet::beside(train)?, Some(IdxSet::beside(test)?)))),
        _ => refuse!(
            Remedy::NameTestSet => "{}: it holds several IDX sets",
            folder.display()
        ),
    }
}
