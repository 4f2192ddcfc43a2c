//! The safetensors file that both models and runs are kept in.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ndarray::{ArrayView2, Axis};
use safetensors::{Dtype, SafeTensors, View};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::refuse;
use crate::model::{Layer, Order};
use crate::{Error, Result, files};

const FORMAT: &str = "perceptui";
const VERSION: u32 = 2;
/// The limit of the safetensors format.
const LONGEST_HEADER: u64 = 100_000_000;

struct Tensor<'a> {
    shape: Vec<usize>,
    rows: ArrayView2<'a, f32>,
}

impl View for &Tensor<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let mut values = ndarray::Array2::<[u8; 4]>::default(self.rows.dim());
        // In bands, so that weights that lie by input are transposed within the cache.
        let bands = values.axis_chunks_iter_mut(Axis(1), 64).zip(self.rows.axis_chunks_iter(Axis(1), 64));
        bands.for_each(|(mut values, band)| {
            values.zip_mut_with(&band, |bytes, value| *bytes = value.to_le_bytes());
        });
        values.into_raw_vec_and_offset().0.into_flattened().into()
    }

    fn data_len(&self) -> usize {
        self.rows.len() * size_of::<f32>()
    }
}

#[derive(Default)]
pub struct Writer<'a> {
    tensors: Vec<(String, Tensor<'a>)>,
    metadata: HashMap<String, String>,
    failure: Option<serde_json::Error>,
}

impl<'a> Writer<'a> {
    /// Adds `PREFIX.N.weight` and `PREFIX.N.bias` for each layer.
    pub fn layers(&mut self, prefix: &str, layers: &'a [Layer]) {
        for (index, layer) in layers.iter().enumerate() {
            let weights = Tensor { shape: layer.weights().shape().to_vec(), rows: layer.weights() };
            let bias = Tensor {
                shape: vec![layer.units()],
                rows: ndarray::aview1(layer.bias()).insert_axis(Axis(0)),
            };
            self.tensors.extend([
                (format!("{prefix}.{index}.weight"), weights),
                (format!("{prefix}.{index}.bias"), bias),
            ]);
        }
    }

    pub fn json(&mut self, key: &str, value: &impl Serialize) {
        match serde_json::to_string(value) {
            Ok(text) => drop(self.metadata.insert(key.into(), text)),
            Err(cause) => self.failure = Some(cause),
        }
    }

    pub fn write(mut self, path: &Path) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::unwritable(path, cause);
        self.failure.map_or(Ok(()), |cause| Err(failed(&cause)))?;
        let fixed =
            [("format", FORMAT.into()), ("format_version", VERSION.to_string()), ("checksum", checksum(&[]))];
        self.metadata.extend(fixed.map(|(key, value)| (key.into(), value)));
        let tensors = self.tensors.iter().map(|(name, tensor)| (name, tensor));
        let mut bytes =
            safetensors::serialize(tensors, Some(self.metadata)).map_err(|cause| failed(&cause))?;

        // Fill in the checksum, and sort the keys so that the same model is always the same bytes.
        // Neither changes the header's length.
        let length = u64::from_le_bytes(*bytes.first_chunk().expect("there is a header")) as usize;
        let (header, values) = bytes[8..].split_at_mut(length);
        let mut sorted: serde_json::Value = serde_json::from_slice(header).map_err(|cause| failed(&cause))?;
        sorted["__metadata__"]["checksum"] = checksum(values).into();
        sorted.sort_all_objects();
        serde_json::to_writer(header, &sorted).map_err(|cause| failed(&cause))?;
        files::write_atomically(path, &bytes)
    }
}

fn checksum(values: &[u8]) -> String {
    format!("{:016x}", xxh3_64(values))
}

/// A file's metadata, read without its tensors.
pub struct Header {
    path: PathBuf,
    metadata: HashMap<String, String>,
}

impl Header {
    /// Fails unless perceptui wrote the file, in whatever version.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Parsed {
            #[serde(rename = "__metadata__", default)]
            metadata: HashMap<String, String>,
        }
        if !fs::metadata(path).map_err(|cause| Error::unreadable(path, cause))?.is_file() {
            refuse!(
                "{}: it is not a file; a model is the file that `perceptui train --out` writes",
                path.display()
            );
        }
        let mut file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
        let (mut length, mut text) = ([0; 8], Vec::new());
        let length = file.read_exact(&mut length).map_or(0, |()| u64::from_le_bytes(length));
        let _ = file.take(if length <= LONGEST_HEADER { length } else { 0 }).read_to_end(&mut text);
        match serde_json::from_slice(&text) {
            Ok(Parsed { metadata }) if metadata.get("format").is_some_and(|format| format == FORMAT) => {
                Ok(Self { path: path.to_owned(), metadata })
            }
            Err(_) if text.starts_with(b"{\"") => Err(damaged(path, "its header cannot be read")),
            _ => {
                refuse!("{}: it is not a perceptui model; `perceptui train --out` writes one", path.display())
            }
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.metadata.contains_key(key)
    }

    pub fn version(&self) -> Option<u32> {
        self.metadata.get("format_version")?.parse().ok()
    }

    pub fn json<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        match self.version() {
            Some(1..=VERSION) => {}
            Some(version @ 1..) => refuse!(
                "{}: it has format version {version}, and this perceptui reads up to {VERSION}; upgrade perceptui",
                self.path.display()
            ),
            _ => return Err(self.damaged("it has no format version")),
        }
        let text = self.metadata.get(key).map_or("", String::as_str);
        serde_json::from_str(text).map_err(|_| self.damaged(&format!("its \"{key}\" cannot be read")))
    }

    pub fn damaged(&self, how: &str) -> Error {
        damaged(&self.path, how)
    }

    /// The layers under each prefix.
    pub fn layers<const N: usize>(&self, prefixes: [&str; N]) -> Result<[Vec<Layer>; N]> {
        let bytes = fs::read(&self.path).map_err(|cause| Error::unreadable(&self.path, cause))?;
        let tensors = SafeTensors::deserialize(&bytes)
            .map_err(|_| self.damaged("it is cut short, or its header is wrong"))?;
        let values: usize = tensors.iter().map(|(_, tensor)| tensor.data().len()).sum();
        if self.metadata.get("checksum") != Some(&checksum(&bytes[bytes.len() - values..])) {
            return Err(self.damaged("its weights do not match their checksum"));
        }
        let floats = |name: String| {
            let tensor = tensors.tensor(&name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
            Some((bytemuck::pod_collect_to_vec::<u8, f32>(tensor.data()), tensor.shape().to_vec()))
        };
        let layer = |name: String| {
            let ((weights, shape), (bias, _)) =
                (floats(format!("{name}.weight"))?, floats(format!("{name}.bias"))?);
            let [units @ (1..), inputs @ (1..)] = shape[..] else { return None };
            let weights = ArrayView2::from_shape((units, inputs), &weights).ok()?;
            (bias.len() == units).then(|| Layer::new(weights, &bias, Order::ByUnit))
        };
        Ok(prefixes.map(|prefix| (0..).map_while(|index| layer(format!("{prefix}.{index}"))).collect()))
    }
}

fn damaged(path: &Path, how: &str) -> Error {
    Error::Input(format!("{}: the file is damaged: {how}; copy it again, or train it again", path.display()))
}
