//! Reading the pictures of a source, with their labels, into one block of memory.

use std::ops::Range;
use std::path::PathBuf;

use ndarray::Array2;

use super::infer;
use super::listing::{Listing, Parts};
use super::open::Part;
use super::pictures::PictureEncoder;
use crate::dataset::{DataSpec, Labels, Origin, Targets, UNLABELLED, Values, retain, split};
use crate::error::{Error, Remedy, Result, Setting, refuse};
use crate::memory;
use crate::model::backbone::WeightsFrom;
use crate::note::Note;
use crate::progress::Progress;
use crate::read::idx::IdxSet;
use crate::read::picture::{Resample, Tone};
use crate::schema::{Features, PictureFormat};
use crate::text::{counted, some_of};

/// The main part's pictures, then those of the test set and the validation set that came with it.
pub struct Pictures {
    pub values: Values,
    pub origin: Origin,
    pub format: PictureFormat,
    /// Of each part.
    pub labels: Vec<Labels>,
    /// From a manifest.
    pub groups: Option<Vec<u32>>,
    pub label_column: Option<String>,
    pub has_test: bool,
    pub notes: Vec<Note>,
    pub skipped: usize,
}

impl Pictures {
    /// The samples of the main part, the test set and the validation set.
    pub fn ranges(&self) -> [Range<usize>; 3] {
        let main = self.labels[0].codes.len();
        let test = main + if self.has_test { self.labels[1].codes.len() } else { 0 };
        [0..main, main..test, test..self.values.dim().0]
    }

    pub fn targets(&self, classes: &[String]) -> Targets {
        let mut all = Labels { names: classes.to_vec(), codes: Vec::new() };
        self.labels.iter().for_each(|part| all.extend(part));
        Targets::Classes(all)
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub spec: &'a DataSpec,
    /// A model's format. Without one, the spec and the pictures decide.
    pub format: Option<&'a PictureFormat>,
    /// Whether pictures that training would not use are left unread.
    pub is_for_training: bool,
    pub progress: &'a Progress,
}

pub fn pictures(parts: Parts<Part>, request: Request) -> Result<Pictures> {
    let has_test = parts.test.is_some();
    let (mut listings, mut sets) = (Vec::new(), Vec::new());
    let all: Vec<Part> = [Some(parts.main), parts.test, parts.validation.filter(|_| request.is_for_training)]
        .into_iter()
        .flatten()
        .collect();
    let count = all.len();
    for part in all {
        match part {
            Part::Files(listing) => listings.push(listing),
            Part::Idx(set, labels) => sets.push((set, labels)),
            Part::Table(table) => {
                refuse!("{} is a table with no picture paths, but the model reads pictures", table.name)
            }
        }
    }
    match (listings.len() == count, sets.len() == count) {
        (true, _) => files(listings, has_test, request),
        (_, true) => packed(sets, request),
        _ => refuse!(
            "the test set is not the same kind of data as {}; both must be tables, or both pictures",
            request.spec.source
        ),
    }
}

/// Drops what training would not use, so that it is never decoded.
fn keep_for_training(listing: &mut Listing, will_split: bool, spec: &DataSpec) {
    let (count, classes) = (listing.paths.len(), listing.labels.names.len().max(1));
    let targets = Targets::Classes(listing.labels.clone());
    let mut chosen = targets.labelled(0..count);
    if let Some(most) = spec.split.per_class {
        let before_split =
            if will_split { (most as f64 / (1.0 - spec.split.share())).round() as usize } else { most };
        // A few training pictures still deserve a test set that says something.
        let is_cheap = spec.pictures.size.is_none_or(|size| size <= 100);
        let before_split = before_split.max(if will_split && is_cheap { 1000 / classes } else { 0 });
        chosen = split::thin(&chosen, &targets, before_split, spec.split.seed);
    }
    let mut keep = vec![false; count];
    chosen.into_iter().for_each(|sample| keep[sample as usize] = true);
    listing.retain(&keep);
}

/// The format for these pictures, and its encoder. If `auto` chose a network whose weights cannot be
/// had, that is pixels, with a note.
fn open_encoder(
    paths: &[PathBuf],
    request: Request,
) -> Result<(PictureFormat, PictureEncoder, Option<Note>)> {
    let Request { spec, progress, .. } = request;
    let format = match request.format {
        Some(format) => format.clone(),
        None => infer::pictures::format(spec, paths, progress)?,
    };
    let file = spec.pictures.weights.as_deref();
    let is_optional = request.format.is_none() && spec.leaves_features_open() && file.is_none();
    let weights = if is_optional { WeightsFrom::HubIfReachable } else { file.into() };
    match PictureEncoder::new(&format, weights, progress) {
        Err(cause) if is_optional && !matches!(cause, Error::Cancelled) => {
            let format = infer::pictures::format(&spec.with_features(Features::Pixels), paths, progress)?;
            let encoder = PictureEncoder::new(&format, weights, progress)?;
            Ok((format, encoder, Some(Note::NoPretrainedWeights(cause.to_string()))))
        }
        encoder => Ok((format, encoder?, None)),
    }
}

fn files(mut parts: Vec<Listing>, has_test: bool, request: Request) -> Result<Pictures> {
    let Request { spec, progress, .. } = request;
    let (mut notes, mut skipped) = (Vec::new(), 0);
    let will_split = request.is_for_training && !has_test && spec.split.share() > 0.0;
    if request.is_for_training {
        let unlabelled =
            parts[0].paths.iter().zip(&parts[0].labels.codes).filter(|(_, code)| **code == UNLABELLED);
        let unlabelled: Vec<PathBuf> = unlabelled.map(|(path, _)| path.clone()).collect();
        skipped = unlabelled.len();
        notes.extend((skipped > 0).then_some(Note::UnlabelledPictures(unlabelled)));
        keep_for_training(&mut parts[0], will_split, spec);
    }
    let (format, encoder, fallback) = open_encoder(&parts[0].paths, request)?;
    let mut paths: Vec<_> = parts.iter().flat_map(|part| part.paths.clone()).collect();
    let fixed = paths.len() - parts[0].paths.len();
    check_memory(&format, (paths.len(), fixed), parts[0].labels.names.len(), will_split, request)?;

    let excuse = if fallback.is_some() { " as pixels (no MobileNet weights)" } else { "" };
    let offers_pretrained =
        spec.pictures.features.is_none() && (!spec.pictures.is_auto || spec.builtin().is_some());
    progress.begin(
        format.activity(paths.len()) + excuse,
        paths.len() as u64,
        offers_pretrained && format.features == Features::Pixels,
    );
    notes.extend(fallback);
    let read = encoder.with_signatures().read(&paths, progress)?;
    let failures: Vec<_> =
        read.failures.iter().map(|(index, why)| (paths[*index].clone(), why.clone())).collect();
    let kept = read.kept(paths.len());
    retain(&mut paths, &kept);
    let mut rest = &kept[..];
    for part in &mut parts {
        part.retain(rest.split_off(..part.paths.len()).expect("there is a mark for each picture"));
    }
    if parts[0].paths.is_empty() {
        let failures = some_of(failures.iter().map(|(path, why)| format!("{} ({why})", path.display())), 5);
        refuse!("{}: no picture could be read: {failures}", spec.source);
    }
    skipped += failures.len();
    notes.extend((!failures.is_empty()).then_some(Note::UnreadablePictures(failures)));
    let (groups, label_column) = (parts[0].groups.take(), parts[0].label_column.take());
    let labels = parts.into_iter().map(|part| part.labels).collect();
    let origin = Origin::Files { paths, keys: read.keys, signatures: read.signatures };
    Ok(Pictures {
        values: read.values,
        origin,
        format,
        labels,
        groups,
        label_column,
        has_test,
        notes,
        skipped,
    })
}

/// Refuses `count` pictures that will not fit. A limit for each class cannot thin `fixed` of them.
fn check_memory(
    format: &PictureFormat,
    (count, fixed): (usize, usize),
    classes: usize,
    will_split: bool,
    request: Request,
) -> Result<()> {
    // A path, a key and a signature come with each.
    const BESIDES: u64 = 900;
    let each = format.bytes() as u64 + BESIDES;
    // The scaling, a one-layer model and each thread's rows of floats grow with the features alone.
    let for_a_feature = 160 + 28 * classes as u64 + 16 * rayon::current_num_threads() as u64;
    let for_training = for_a_feature * format.features() as u64;
    let what = format!("the {} of {}", counted(count, "picture"), request.spec.source);
    memory::require(&what, count as u64 * each + for_training, |free| {
        // Leave room for decoding.
        let room = free / 4 * 3;
        let size = (room.saturating_sub(count as u64 * BESIDES)
            / (count as u64 + for_a_feature)
            / u64::from(format.channels))
        .isqrt();
        let per_class = ((room.saturating_sub(for_training) / each).saturating_sub(fixed as u64)
            / classes.max(1) as u64) as f64;
        let per_class = (per_class * if will_split { 1.0 - request.spec.split.share() } else { 1.0 }) as u64;
        let size = (size >= 4 && format.features == Features::Pixels).then_some(size);
        let per_class = (per_class > 0).then_some(per_class);
        (request.format.is_none() && size.or(per_class).is_some())
            .then_some(Remedy::FewerPixels { size, per_class })
    })
}

fn packed(sets: Vec<(IdxSet, Labels)>, request: Request) -> Result<Pictures> {
    let Request { spec, progress, .. } = request;
    let (sets, labels): (Vec<IdxSet>, Vec<Labels>) = sets.into_iter().unzip();
    if sets.iter().any(|set| set.shape != sets[0].shape) {
        refuse!(
            "{}: the training and test pictures differ in size; use files from the same data set",
            spec.source
        );
    }
    let [height, width, channels] = sets[0].shape.map(|side| side as u32);
    let resample = spec.pictures.resample.unwrap_or(Resample::Smooth);
    let stored = PictureFormat {
        width,
        height,
        channels,
        resample,
        features: Features::Pixels,
        tone: Tone::default(),
    };
    let format = request.format.cloned().unwrap_or_else(|| match spec.pictures.size {
        Some(size) => PictureFormat { width: size, height: size, ..stored.clone() },
        None => stored.clone(),
    });
    if spec.pictures.features.unwrap_or(format.features) != Features::Pixels {
        refuse!("{}: pretrained features are for photos in picture files, not for IDX files", spec.source);
    }
    if spec.split.group.column().is_some() {
        refuse!(Remedy::LeaveOut(Setting::Group) => "{}: IDX files have no columns or folders", spec.source);
    }

    let count = sets.iter().map(|set| set.count).sum();
    progress.begin(format.activity(count), sets.len() as u64, false);
    let mut pixels = crate::kernel::zeros(count * stored.bytes());
    let (main, test) = pixels.split_at_mut(sets[0].bytes());
    let (main, test) =
        rayon::join(|| sets[0].read(main), || sets.get(1).map_or(Ok(()), |set| set.read(test)));
    main.and(test).and(progress.advance(sets.len() as u64))?;
    if (format.width, format.height, format.channels) != (width, height, channels) {
        check_memory(&format, (count, count), 1, false, request)?;
        pixels = format.convert_all(&stored, &pixels);
    }
    let values =
        Values::Bytes(Array2::from_shape_vec((count, format.bytes()), pixels).expect("sized so above"));
    let (origin, has_test) = (Origin::Packed { second: sets[0].count }, sets.len() > 1);
    Ok(Pictures {
        values,
        origin,
        format,
        labels,
        groups: None,
        label_column: None,
        has_test,
        notes: Vec::new(),
        skipped: 0,
    })
}
