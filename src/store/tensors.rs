//! The safetensors file that both models and runs are kept in.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use ndarray::{ArrayView2, Axis};
use safetensors::{Dtype, SafeTensors, View};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use super::migrate::{self, Metadata, VERSION};
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::model::{Layer, Network, Order, Parameter};

const FORMAT: &str = "perceptui";

/// The limit of the safetensors format.
const LONGEST_HEADER: u64 = 100_000_000;

struct Tensor<'a>(Parameter<'a>);

impl View for &Tensor<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let mut values = ndarray::Array2::<[u8; 4]>::default(self.0.values.dim());
        // In bands, so that weights that lie by input are transposed within the cache.
        let bands = values.axis_chunks_iter_mut(Axis(1), 64).zip(self.0.values.axis_chunks_iter(Axis(1), 64));
        bands.for_each(|(mut values, band)| {
            values.zip_mut_with(&band, |bytes, value| *bytes = value.to_le_bytes());
        });
        values.into_raw_vec_and_offset().0.into_flattened().into()
    }

    fn data_len(&self) -> usize {
        self.0.values.len() * size_of::<f32>()
    }
}

#[derive(Default)]
pub struct Writer<'a> {
    tensors: Vec<(String, Tensor<'a>)>,
    metadata: Metadata,
    failure: Option<serde_json::Error>,
}

impl<'a> Writer<'a> {
    /// Adds `NAME.weight` and `NAME.bias`.
    pub fn layer(&mut self, name: &str, layer: &'a Layer) {
        self.tensors.extend(
            layer.parameters().map(|parameter| (format!("{name}.{}", parameter.name), Tensor(parameter))),
        );
    }

    pub fn network(&mut self, prefix: &str, network: &'a Network) {
        network
            .names()
            .iter()
            .zip(network.trainable())
            .for_each(|(name, layer)| self.layer(&format!("{prefix}{name}"), layer));
    }

    pub fn json(&mut self, key: &str, value: &impl Serialize) {
        match serde_json::to_string(value) {
            Ok(text) => drop(self.metadata.insert(key.into(), text)),
            Err(cause) => self.failure = Some(cause),
        }
    }

    pub fn write(self, path: &Path) -> Result<()> {
        files::write_atomically(path, &self.bytes(path)?)
    }

    /// The file that is to be at `path`.
    pub fn bytes(mut self, path: &Path) -> Result<Vec<u8>> {
        let failed = |cause: &dyn std::fmt::Display| Error::unwritable(path, cause);
        self.failure.map_or(Ok(()), |cause| Err(failed(&cause)))?;
        let fixed = [
            ("format", FORMAT.into()),
            ("format_version", VERSION.to_string()),
            ("checksum", "0".repeat(16)),
        ];
        self.metadata.extend(fixed.map(|(key, value)| (key.into(), value)));
        // The crate would write the keys in a random order, and the same model must always be the same
        // bytes. So it gets one long blank entry, whose place the metadata then takes.
        let text = serde_json::to_vec(&self.metadata).map_err(|cause| failed(&cause))?;
        let blank = [(String::new(), " ".repeat(text.len() - r#"{"":""}"#.len()))];
        let tensors = self.tensors.iter().map(|(name, tensor)| (name, tensor));
        let mut bytes =
            safetensors::serialize(tensors, Some(blank.into())).map_err(|cause| failed(&cause))?;
        let length = u64::from_le_bytes(*bytes.first_chunk().expect("there is a header")) as usize;
        let (header, values) = bytes[8..].split_at_mut(length);
        let mut overwrite = |start: &str, new: &[u8]| {
            let place = memchr::memmem::find(header, start.as_bytes()).expect("it was just written");
            header[place..][..new.len()].copy_from_slice(new);
        };
        overwrite(r#"{"":""#, &text);
        let key = r#""checksum":""#;
        overwrite(key, (key.to_owned() + &checksum(values, Some(&self.metadata))).as_bytes());
        Ok(bytes)
    }
}

/// Of the tensors' bytes, then of each other key and its value, in order of key.
fn checksum(values: &[u8], metadata: Option<&Metadata>) -> String {
    let mut hasher = Xxh3::new();
    hasher.update(values);
    for (key, value) in metadata.into_iter().flatten().filter(|(key, _)| *key != "checksum") {
        [key, value].iter().for_each(|text| hasher.update(text.as_bytes()));
    }
    format!("{:016x}", hasher.digest())
}

/// A file's metadata as it is stored, read without its tensors.
pub struct Header {
    path: PathBuf,
    /// Kept open, since a run that is training may be replaced before its tensors are read.
    file: File,
    /// Where the tensors start and end.
    values: std::ops::Range<u64>,
    metadata: Metadata,
}

impl Header {
    /// Fails unless perceptui wrote the file, in whatever version.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Parsed {
            #[serde(rename = "__metadata__", default)]
            metadata: Metadata,
            #[serde(flatten)]
            tensors: BTreeMap<String, Extent>,
        }
        #[derive(serde::Deserialize)]
        struct Extent {
            data_offsets: (u64, u64),
        }
        if !fs::metadata(path).map_err(|cause| Error::unreadable(path, cause))?.is_file() {
            refuse!("{}: it is not a file; name the model's own file", path.display());
        }
        let mut file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
        let (mut length, mut text) = ([0; 8], Vec::new());
        let length = file.read_exact(&mut length).map_or(0, |()| u64::from_le_bytes(length));
        let _ = (&file).take(if length <= LONGEST_HEADER { length } else { 0 }).read_to_end(&mut text);
        match serde_json::from_slice(&text) {
            Ok(Parsed { metadata, tensors })
                if metadata.get("format").is_some_and(|format| format == FORMAT) =>
            {
                let size = tensors.values().map(|tensor| tensor.data_offsets.1).max().unwrap_or(0);
                let values = 8 + length..size.saturating_add(8 + length);
                Ok(Self { path: path.to_owned(), file, values, metadata })
            }
            Err(_) if text.starts_with(b"{\"") => Err(damaged(path, "its header cannot be read")),
            _ => {
                refuse!(
                    "{}: it is not a perceptui model; name a file that `perceptui train` wrote",
                    path.display()
                )
            }
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.metadata.contains_key(key)
    }

    fn version(&self) -> Result<u32> {
        match self.metadata.get("format_version").and_then(|version| version.parse().ok()) {
            Some(version @ 1..=VERSION) => Ok(version),
            Some(version @ 1..) => refuse!(
                "{}: it has format version {version}, and this perceptui reads up to {VERSION}; upgrade perceptui",
                self.path.display()
            ),
            _ => Err(damaged(&self.path, "it has no format version")),
        }
    }

    /// The file with its metadata up to date, but unchecked and with no tensors.
    pub fn without_tensors(mut self) -> Result<Contents> {
        let version = self.version()?;
        if self.file.metadata().is_ok_and(|file| file.len() < self.values.end) {
            return Err(damaged(&self.path, "it is cut short"));
        }
        migrate::metadata(&mut self.metadata, version)
            .ok_or_else(|| damaged(&self.path, "its metadata cannot be read"))?;
        Ok(Contents { path: self.path, metadata: self.metadata, layers: foldhash::HashMap::default() })
    }

    /// The whole file, checked against its checksum.
    pub fn with_tensors(self) -> Result<Contents> {
        let covered = migrate::checksum_covers_metadata(self.version()?).then_some(&self.metadata);
        if self.values.is_empty() && !self.has("settings") {
            refuse!(
                "{}: it has no weights, since its sweep kept only those of its best runs; `perceptui runs show` gives the settings to train it again",
                self.path.display()
            );
        }
        let (mut file, mut bytes) = (&self.file, Vec::new());
        let read = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
        read.map_err(|cause| Error::unreadable(&self.path, cause))?;
        let tensors = SafeTensors::deserialize(&bytes)
            .map_err(|_| damaged(&self.path, "it is cut short, or its header is wrong"))?;
        let values: usize = tensors.iter().map(|(_, tensor)| tensor.data().len()).sum();
        if self.metadata.get("checksum") != Some(&checksum(&bytes[bytes.len() - values..], covered)) {
            return Err(damaged(&self.path, "it does not match its checksum"));
        }
        let floats = |name: String| {
            let tensor = tensors.tensor(&name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
            Some((bytemuck::pod_collect_to_vec::<u8, f32>(tensor.data()), tensor.shape().to_vec()))
        };
        let layer = |name: &str| {
            let ((weights, shape), (bias, _)) =
                (floats(format!("{name}.weight"))?, floats(format!("{name}.bias"))?);
            let [units @ (1..), inputs @ (1..)] = shape[..] else { return None };
            let weights = ArrayView2::from_shape((units, inputs), &weights).ok()?;
            (bias.len() == units).then(|| (name.to_owned(), Layer::new(weights, &bias, Order::ByUnit)))
        };
        let layers =
            tensors.names().into_iter().filter_map(|name| layer(name.strip_suffix(".weight")?)).collect();
        Ok(Contents { layers, ..self.without_tensors()? })
    }
}

pub struct Contents {
    path: PathBuf,
    metadata: Metadata,
    layers: foldhash::HashMap<String, Layer>,
}

impl Contents {
    /// A key that is not there reads as `null`.
    pub fn json<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        let text = self.metadata.get(key).map_or("null", String::as_str);
        serde_json::from_str(text).map_err(|_| self.damaged(&format!("its \"{key}\" cannot be read")))
    }

    pub fn damaged(&self, how: &str) -> Error {
        damaged(&self.path, how)
    }

    pub fn layer(&self, name: &str) -> Option<&Layer> {
        self.layers.get(name)
    }

    /// The network of this shape that is stored under `prefix`, if there is one. Its layers are
    /// whatever size they were stored in.
    pub fn network(&self, prefix: &str, like: &Network) -> Option<Network> {
        let mut network = like.clone();
        for (name, layer) in like.names().iter().zip(network.trainable_mut()) {
            let stored = self.layer(&format!("{prefix}{name}"))?;
            *layer = Layer::new(stored.weights(), stored.bias(), layer.order());
        }
        Some(network)
    }
}

fn damaged(path: &Path, how: &str) -> Error {
    Error::Input(format!("{}: the file is damaged: {how}; copy it again, or train it again", path.display()))
}
