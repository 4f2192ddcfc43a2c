//! The format and the scaling that suit some pictures.

use std::path::PathBuf;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::dataset::{DataSpec, Labels, Origin, Values};
use crate::error::{Remedy, Result, Setting, refuse};
use crate::memory::{self, MemoryBudget};

use crate::model::backbone::Pretrained;
use crate::progress::Progress;
use crate::read::Builtin;
use crate::read::picture::{Resample, Tone, file};
use crate::schema::{Features, PictureFormat, Scale, Scaling};

const DEFAULT_SIDE: u32 = 64;

fn some_of(paths: &[PathBuf], most: usize) -> impl ParallelIterator<Item = &PathBuf> {
    paths.par_iter().step_by(paths.len().div_ceil(most).max(1))
}

pub fn format(spec: &DataSpec, paths: &[PathBuf], progress: &Progress) -> Result<PictureFormat> {
    let (options, probes) =
        (&spec.pictures, some_of(paths, 8).filter_map(|path| file::probe(path)).collect::<Vec<_>>());
    let photos = probes.iter().filter(|&&(side, _)| side > DEFAULT_SIDE).count();
    let is_pretrained = spec.leaves_features_open() && 2 * photos > probes.len();
    let features =
        options.features.unwrap_or(if is_pretrained { Features::Mobilenet } else { Features::Pixels });
    // Pictures that are small already are not enlarged.
    let natural_side =
        probes.iter().map(|&(side, _)| side).max().unwrap_or(DEFAULT_SIDE).clamp(1, DEFAULT_SIDE);
    let (side, resample) = match (features.pretrained(), spec.builtin()) {
        (Some(&Pretrained { name, side, .. }), _) if options.size.is_some_and(|size| size != side) => {
            refuse!(Remedy::LeaveOut(Setting::Size) => "{name} reads every picture at {side}×{side}")
        }
        (Some(network), _) => (network.side, Resample::Smooth),
        (_, Some(Builtin::CatsDogs)) => (options.size.unwrap_or(100), Resample::Nearest),
        _ => (options.size.unwrap_or(natural_side), Resample::Smooth),
    };
    let range = if probes.iter().any(|&(_, is_deep)| is_deep) { value_range(paths, progress)? } else { None };
    let (resample, tone) = (options.resample.unwrap_or(resample), Tone { range, ..Tone::default() });
    Ok(PictureFormat { width: side, height: side, channels: 3, resample, features, tone })
}

/// The values that pictures of more than 8 bits use, unless that is most of their usual range.
fn value_range(paths: &[PathBuf], progress: &Progress) -> Result<Option<[f32; 2]>> {
    const MOST_PICTURES: usize = 2000;
    let budget = MemoryBudget::new(memory::available());
    progress.begin("Measuring the pictures' contrast", paths.len().min(MOST_PICTURES) as u64, false);
    let ranges = some_of(paths, MOST_PICTURES)
        .filter_map(|path| progress.advance(1).ok().and_then(|()| file::value_range(path, &budget)));
    let [low, high] =
        ranges.reduce(|| [f32::MAX, f32::MIN], |one, other| [one[0].min(other[0]), one[1].max(other[1])]);
    progress.advance(0)?;
    let is_usual = low >= 0.0 && high <= 1.0 && high - low > 0.5;
    Ok((low < high && !is_usual).then_some([low, high]))
}

/// `format` is `None` for a table.
pub fn scale(spec: &DataSpec, format: Option<&PictureFormat>) -> Scale {
    // Small pictures have corners that hardly vary, which standardising would blow up.
    let is_plain = |format: &PictureFormat| {
        format.features == Features::Pixels
            && (format.width * format.height <= 32 * 32 || spec.builtin() == Some(Builtin::CatsDogs))
    };
    spec.scale.unwrap_or(match format {
        Some(format) if is_plain(format) => Scale::Unit,
        None if spec.is_generated() => Scale::None,
        _ => Scale::Standard,
    })
}

pub fn scaling(scale: Scale, values: &Values, train: &[u32]) -> Scaling {
    match (scale, values) {
        (Scale::None, _) => Scaling::NONE,
        (Scale::Unit, Values::Bytes(_)) => Scaling::All { factor: 1.0 / 255.0 },
        (_, Values::Bytes(bytes)) => Scaling::fit(scale, bytes, train),
        (_, Values::Floats(floats)) => Scaling::fit(scale, floats, train),
    }
}

/// Refuses a class that is mostly the files of other classes, as a copy of the whole folder inside
/// itself is.
pub fn check_repeats(origin: &Origin, labels: &Labels) -> Result<()> {
    let Origin::Files { paths, keys, .. } = origin else { return Ok(()) };
    let mut classes = HashMap::<u64, Vec<u32>>::default();
    keys.iter().zip(&labels.codes).for_each(|(&key, &class)| classes.entry(key).or_default().push(class));
    let (mut sizes, mut repeats) = (vec![0; labels.names.len()], vec![Vec::new(); labels.names.len()]);
    for (sample, (key, &class)) in keys.iter().zip(&labels.codes).enumerate() {
        sizes[class as usize] += 1;
        repeats[class as usize].extend(classes[key].iter().any(|&other| other != class).then_some(sample));
    }
    let depth = |class: usize| repeats[class].first().map(|&sample| paths[sample].components().count());
    let copied = (0..sizes.len())
        .filter(|&class| repeats[class].len() >= 4 && 2 * repeats[class].len() > sizes[class]);
    if let Some(class) = copied.max_by_key(|&class| (repeats[class].len(), depth(class))) {
        refuse!(
            "{} of the {} pictures of \"{}\" are also under other labels, first {}; remove the folder if it is a copy",
            repeats[class].len(),
            sizes[class],
            labels.names[class],
            paths[repeats[class][0]].display()
        );
    }
    Ok(())
}
