//! Reading the pictures of a source, with their labels, into one block of memory.

use ndarray::Array2;
use xxhash_rust::xxh3::xxh3_64;

use super::idx::IdxSet;
use super::labels::{Labels, retain};
use super::picture::{Decoder, Features, Listing, PictureFormat, Resample, twins};
use super::source::Part;
use super::{DataSpec, Origin, Progress, UNLABELLED, Values, memory, split};
use crate::Result;
use crate::error::refuse;
use crate::text::{counted, some_of};

/// The main part's pictures, then those of the test set that came with it.
pub struct Pictures {
    pub values: Values,
    pub origin: Origin,
    pub format: PictureFormat,
    /// Of the main part, and of the test set.
    pub labels: Vec<Labels>,
    /// Pictures of the main part that must stay together, if it is to be split.
    pub groups: Option<Vec<u32>>,
    pub notes: Vec<String>,
    pub skipped: usize,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub spec: &'a DataSpec,
    /// A model's format. Without one the spec and the pictures decide, and they are for training.
    pub format: Option<&'a PictureFormat>,
    pub progress: &'a Progress,
}

pub fn pictures(main: Part, test: Option<Part>, request: Request) -> Result<Pictures> {
    let will_split = request.format.is_none() && test.is_none() && request.spec.share() > 0.0;
    match (main, test) {
        (Part::Files(main), None) => files(vec![main], will_split, request),
        (Part::Files(main), Some(Part::Files(test))) => files(vec![main, test], will_split, request),
        (Part::Idx(main), None) => packed(vec![main], will_split, request),
        (Part::Idx(main), Some(Part::Idx(test))) => packed(vec![main, test], will_split, request),
        _ => refuse!(
            "the test set is not the same kind of data as {}; give two of a kind",
            request.spec.source
        ),
    }
}

/// Drops what training would not use, so that it is never decoded.
fn keep_for_training(listing: &mut Listing, will_split: bool, spec: &DataSpec) {
    let labels = &listing.labels;
    let mut chosen = split::labelled(&labels.codes, 0..labels.codes.len());
    if let Some(most) = spec.per_class {
        let before_split =
            if will_split { (most as f64 / (1.0 - spec.share())).round() as usize } else { most };
        // A few training pictures still deserve a test set that says something.
        let is_cheap = spec.size.is_none_or(|size| size <= 100);
        let before_split =
            before_split.max(if will_split && is_cheap { 1000 / labels.names.len() } else { 0 });
        chosen = split::thin(&chosen, (&labels.codes, labels.names.len()), before_split, spec.seed);
    }
    let mut keep = vec![false; labels.codes.len()];
    for sample in chosen {
        keep[sample as usize] = true;
    }
    listing.retain(&keep);
}

fn files(mut parts: Vec<Listing>, will_split: bool, request: Request) -> Result<Pictures> {
    let Request { spec, progress, .. } = request;
    let (mut notes, mut skipped) = (Vec::new(), 0);
    if request.format.is_none() {
        super::for_training::check_classes(&parts[0].labels, spec, false)?;
        skipped = parts[0].labels.unlabelled();
        if skipped > 0 {
            let names =
                parts[0].paths.iter().zip(&parts[0].labels.codes).filter(|(_, code)| **code == UNLABELLED);
            let names = some_of(names.map(|(path, _)| path.display()), 3);
            notes.push(format!("skipped {} with no label: {names}", counted(skipped, "picture")));
        }
        keep_for_training(&mut parts[0], will_split, spec);
    }
    let format = match request.format {
        Some(format) => format.clone(),
        None => PictureFormat::for_files(spec, &parts[0].paths)?,
    };
    let mut paths: Vec<_> = parts.iter().flat_map(|part| part.paths.clone()).collect();
    let fixed = paths.len() - parts[0].paths.len();
    check_memory(&format, (paths.len(), fixed), parts[0].labels.names.len(), will_split, request)?;

    let decoder = Decoder::new(&format, spec.weights.as_deref(), progress)?.with_signatures(will_split);
    progress.begin(format.activity(paths.len()), paths.len() as u64, format.features == Features::Pixels);
    let read = decoder.read(&paths, progress)?;
    skipped += read.failures.len();
    if !read.failures.is_empty() {
        let failures =
            read.failures.iter().map(|(index, why)| format!("{} ({why})", paths[*index].display()));
        notes.push(format!("skipped {}: {}", counted(read.failures.len(), "picture"), some_of(failures, 20)));
    }
    let kept = read.kept(paths.len());
    retain(&mut paths, &kept);
    let mut start = 0;
    for part in &mut parts {
        let end = start + part.paths.len();
        part.retain(&kept[start..end]);
        start = end;
    }
    if parts[0].paths.is_empty() {
        refuse!("{}: no picture could be read; {}", spec.source, notes.join("; "));
    }

    let mut groups = None;
    if will_split {
        let (joined, twins) = twins::groups(&parts[0], &read.keys, &read.signatures, spec)?;
        notes.extend((twins > 0).then(|| split::kept_together(twins)));
        groups = Some(joined);
    } else if request.format.is_none() {
        let (train, test) = read.keys.split_at(parts[0].paths.len());
        notes.extend(split::overlap(train.iter().copied(), test.iter().copied(), "picture"));
    }
    let labels = parts.into_iter().map(|part| part.labels).collect();
    let origin = Origin::Files { paths, keys: read.keys };
    Ok(Pictures { values: read.values, origin, format, labels, groups, notes, skipped })
}

/// Refuses `count` pictures that will not fit. `--per-class` cannot thin `fixed` of them.
fn check_memory(
    format: &PictureFormat,
    (count, fixed): (usize, usize),
    classes: usize,
    will_split: bool,
    request: Request,
) -> Result<()> {
    // A path, a key and a signature come with each.
    const BESIDES: u64 = 600;
    let each = format.bytes() as u64 + BESIDES;
    // The scaling, a one-layer model and each thread's rows of floats grow with the features alone.
    let for_a_feature = 160 + 28 * classes as u64 + 16 * rayon::current_num_threads() as u64;
    let for_training = for_a_feature * format.features() as u64;
    let what = format!("the {} of {}", counted(count, "picture"), request.spec.source);
    memory::require(&what, count as u64 * each + for_training, |free| {
        if request.format.is_some() {
            return "`perceptui predict` needs no more memory for many pictures than for few".into();
        }
        // Leave room for decoding.
        let room = free / 4 * 3;
        let size = (room.saturating_sub(count as u64 * BESIDES)
            / (count as u64 + for_a_feature)
            / u64::from(format.channels))
        .isqrt();
        let per_class = ((room.saturating_sub(for_training) / each).saturating_sub(fixed as u64)
            / classes.max(1) as u64) as f64;
        let per_class = (per_class * if will_split { 1.0 - request.spec.share() } else { 1.0 }) as u64;
        let remedies = [
            (size >= 4 && format.features == Features::Pixels).then(|| format!("--size {size}")),
            (per_class > 0).then(|| format!("--per-class {per_class}")),
        ];
        match remedies.into_iter().flatten().collect::<Vec<_>>().join(" or ") {
            none if none.is_empty() => "free some memory, or use fewer pictures".into(),
            remedies => format!("{remedies} would fit"),
        }
    })
}

fn packed(sets: Vec<IdxSet>, will_split: bool, request: Request) -> Result<Pictures> {
    let Request { spec, progress, .. } = request;
    if sets.iter().any(|set| set.shape != sets[0].shape) {
        refuse!("{}: the training and test pictures differ in size; use files of one set", spec.source);
    }
    let [height, width, channels] = sets[0].shape.map(|side| side as u32);
    let resample = spec.resample.unwrap_or(Resample::Smooth);
    let stored = PictureFormat { width, height, channels, resample, features: Features::Pixels };
    let format = request.format.cloned().unwrap_or_else(|| match spec.size {
        Some(size) => PictureFormat { width: size, height: size, ..stored.clone() },
        None => stored.clone(),
    });
    if spec.features == Some(Features::Mobilenet) || format.features == Features::Mobilenet {
        refuse!("{}: pretrained features are for photos in picture files, not for IDX files", spec.source);
    }
    if spec.group.is_some() {
        refuse!("{}: IDX files have no columns or folders for --group; leave it out", spec.source);
    }

    let count = sets.iter().map(|set| set.count).sum();
    progress.begin(format.activity(count), sets.len() as u64, false);
    let mut pixels = crate::kernel::zeros(count * stored.bytes());
    let (main, test) = pixels.split_at_mut(sets[0].bytes());
    let (main, test) =
        rayon::join(|| sets[0].read(main), || sets.get(1).map_or(Ok(()), |set| set.read(test)));
    main.and(test).and(progress.advance(sets.len() as u64))?;
    if (format.width, format.height, format.channels) != (width, height, channels) {
        check_memory(&format, (count, count), 1, will_split, request)?;
        pixels = format.convert_all(&stored, &pixels);
    }
    let groups = will_split.then(|| {
        let mut first_seen = foldhash::HashMap::default();
        let hashes = pixels.chunks(format.bytes()).map(xxh3_64);
        hashes.zip(0..).map(|(hash, sample)| *first_seen.entry(hash).or_insert(sample)).collect()
    });
    let values =
        Values::Bytes(Array2::from_shape_vec((count, format.bytes()), pixels).expect("sized so above"));
    let origin = Origin::Packed { second: sets[0].count };
    let labels = sets.into_iter().map(|set| set.labels).collect();
    Ok(Pictures { values, origin, format, labels, groups, notes: Vec::new(), skipped: 0 })
}
