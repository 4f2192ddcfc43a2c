//! Turning many picture files into rows of pixels or features, in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use ndarray::Array2;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::cache::Cache;
use crate::dataset::Values;
use crate::dataset::near_duplicates::{self, Signature};
use crate::error::Result;
use crate::files;
use crate::memory::{self, MemoryBudget};
use crate::model::backbone::{Backbone, Pooled, WeightsFrom};
use crate::progress::Progress;
use crate::read::picture::{Resample, file, resize_own};
use crate::schema::PictureFormat;

/// Pixels that took longer than this to decode are cached.
const WORTH_CACHING: Duration = Duration::from_secs(2);

pub struct PictureEncoder {
    format: PictureFormat,
    network: Option<Backbone>,
    cache: Cache,
    wants_signatures: bool,
}

/// The pictures that could be read, in order.
pub struct Decoded {
    pub values: Values,
    /// The hash of each file.
    pub keys: Vec<u64>,
    pub signatures: Vec<Signature>,
    /// The place of each of the others in the request, and what is wrong with it.
    pub failures: Vec<(usize, String)>,
}

impl Decoded {
    pub fn kept(&self, requested: usize) -> Vec<bool> {
        let mut kept = vec![true; requested];
        for (index, _) in &self.failures {
            kept[*index] = false;
        }
        kept
    }
}

/// What is known of a picture beside its row.
#[derive(Default)]
struct Facts {
    key: u64,
    /// Empty unless it was wanted.
    signature: Signature,
    /// The key to cache fresh pixels under, if that would save time.
    stamp: Option<u64>,
    /// Until its row is filled in.
    pooled: Option<Pooled>,
}

impl PictureEncoder {
    /// Opens the pretrained network, if the format needs one.
    pub fn new(format: &PictureFormat, weights: WeightsFrom, progress: &Progress) -> Result<Self> {
        let network = format
            .features
            .pretrained()
            .map(|network| Backbone::open(network, weights, progress))
            .transpose()?;
        Ok(Self { format: format.clone(), network, cache: Cache::new(format), wants_signatures: false })
    }

    #[must_use]
    pub fn with_signatures(self) -> Self {
        Self { wants_signatures: true, ..self }
    }

    pub fn read(&self, paths: &[PathBuf], progress: &Progress) -> Result<Decoded> {
        match self.network {
            Some(_) => self.read_as(paths, progress, Values::Floats),
            None => self.read_as(paths, progress, Values::Bytes),
        }
    }

    fn read_as<T: Pod + Send>(
        &self,
        paths: &[PathBuf],
        progress: &Progress,
        wrap: fn(Array2<T>) -> Values,
    ) -> Result<Decoded> {
        let (started, width) = (Instant::now(), self.format.features());
        let budget =
            MemoryBudget::new(memory::available().saturating_sub((paths.len() * self.format.bytes()) as u64));
        let is_cached = self.cache.exists();
        let mut values = crate::kernel::zeros::<T>(paths.len() * width);
        let read = |(rows, paths): (&mut [T], &[PathBuf])| {
            let mut rows: Vec<&mut [u8]> = rows.chunks_mut(width).map(bytemuck::cast_slice_mut).collect();
            let mut outcomes = Vec::new();
            for (row, path) in rows.iter_mut().zip(paths) {
                progress.advance(0)?;
                // A decoder that panics on a damaged file must not end the load.
                let facts = catch_unwind(AssertUnwindSafe(|| self.read_one(path, row, &budget, is_cached)));
                outcomes.push(facts.unwrap_or_else(|_| Err("damaged".into())));
                progress.advance(1)?;
            }
            self.finish_features(&mut rows, &mut outcomes);
            Ok(outcomes)
        };
        // Small batches keep every thread busy to the end.
        let most = self.network.as_ref().map_or(1, Backbone::batch);
        let batch = (paths.len() / (16 * rayon::current_num_threads())).clamp(1, most);
        let batches = values.par_chunks_mut(batch * width).zip(paths.par_chunks(batch)).with_max_len(1);
        let outcomes: Vec<_> = batches.map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();

        if started.elapsed() > WORTH_CACHING {
            values.par_chunks_mut(width).zip(&outcomes).for_each(|(row, outcome)| {
                if let Ok(facts @ Facts { stamp: Some(stamp), .. }) = outcome {
                    self.remember(*stamp, facts, bytemuck::cast_slice(row));
                }
            });
        }
        self.cache.drop_unused();
        let (mut keys, mut signatures, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (index, outcome) in outcomes.into_iter().enumerate() {
            match outcome {
                Ok(facts) => {
                    if !failures.is_empty() {
                        values.copy_within(index * width..(index + 1) * width, keys.len() * width);
                    }
                    keys.push(facts.key);
                    signatures.push(facts.signature);
                }
                Err(why) => failures.push((index, why)),
            }
        }
        values.truncate(keys.len() * width);
        let values = wrap(Array2::from_shape_vec((keys.len(), width), values).expect("sized so above"));
        Ok(Decoded { values, keys, signatures, failures })
    }

    fn read_one(
        &self,
        path: &Path,
        row: &mut [u8],
        budget: &MemoryBudget,
        is_cached: bool,
    ) -> Result<Facts, String> {
        // Pixels are found by the file's stamp, which saves reading it; features by its content.
        let stamp = if self.network.is_none() { files::stamp(path) } else { None };
        if let Some(facts) = stamp.filter(|_| is_cached).and_then(|stamp| self.recall(stamp, row)) {
            return Ok(facts);
        }
        let bytes = file::read(path)?;
        let key = xxh3_64(&bytes);
        if let Some(facts) = self.network.as_ref().and_then(|_| self.recall(key, row)) {
            return Ok(facts);
        }
        let mut opened = file::decode(&bytes, self.format.tone, budget)?;
        let mut picture = opened.at_size((self.format.width, self.format.height), self.format.resample);
        // A picture of this size stands for the original, and is quicker to shrink.
        let is_large = self.format.width.min(self.format.height)
            >= if self.format.resample == Resample::Smooth { 48 } else { 96 };
        let signature = match (self.wants_signatures || self.network.is_some(), is_large) {
            (true, true) => {
                near_duplicates::signature(|size| resize_own(&mut picture, size, Resample::Smooth))
            }
            (true, false) => near_duplicates::signature(|size| opened.at_size(size, Resample::Smooth)),
            (false, _) => Signature::new(),
        };
        drop(opened);
        let pooled = self.network.as_ref().map(|network| network.pool(&picture));
        if pooled.is_none() {
            self.format.store(&picture, row);
        }
        Ok(Facts { key, signature, stamp: stamp.filter(|_| bytes.len() > row.len()), pooled })
    }

    /// Fills in and caches the rows of a batch that wait for the network's last layer.
    fn finish_features(&self, rows: &mut [&mut [u8]], outcomes: &mut [Result<Facts, String>]) {
        let waiting = rows.iter_mut().zip(outcomes).filter_map(|(row, outcome)| {
            let facts = outcome.as_mut().ok()?;
            Some((facts.pooled.take()?, (row, facts)))
        });
        let (pooled, waiting): (Vec<_>, Vec<_>) = waiting.unzip();
        let Some(network) = self.network.as_ref().filter(|_| !pooled.is_empty()) else { return };
        for ((row, facts), features) in waiting.into_iter().zip(network.features(&pooled)) {
            row.copy_from_slice(bytemuck::cast_slice(&features));
            self.remember(facts.key, facts, row);
        }
    }

    fn remember(&self, entry: u64, facts: &Facts, row: &[u8]) {
        self.cache.put(entry, &[&facts.key.to_le_bytes(), row, &facts.signature]);
    }

    fn recall(&self, entry: u64, row: &mut [u8]) -> Option<Facts> {
        let entry = self.cache.get(entry)?;
        let (key, rest) = entry.split_first_chunk()?;
        let (stored, signature) = rest.split_at_checked(row.len())?;
        row.copy_from_slice(stored);
        let facts =
            Facts { key: u64::from_le_bytes(*key), signature: signature.to_vec(), ..Facts::default() };
        (!self.wants_signatures || !signature.is_empty()).then_some(facts)
    }
}
