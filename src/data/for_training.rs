//! Loading data to train on: split first, then learn the preprocessing from the training part.

use std::sync::Arc;

use super::collect::{self, Request};
use super::labels::{self, Labels};
use super::picture::Features;
use super::source::{self, Found, Part};
use super::table::{self, Table};
use super::{Builtin, DataSpec, Dataset, MOST_CLASSES, Origin, Preprocessing, Progress, Samples};
use super::{Scale, Scaling, Values, split};
use crate::Result;
use crate::error::refuse;
use crate::text::{counted, grouped, some_of};

pub fn load(spec: &DataSpec, progress: &Progress) -> Result<Dataset> {
    spec.check()?;
    let Found { main, mut test, mut notes } = source::open(spec, &[], progress)?;
    spec.check_fits(matches!(main, Part::Table(_)))?;
    if spec.test.is_none() && spec.test_share == Some(0.0) {
        test = None;
    } else if test.is_some() && (spec.test_share.is_some() || spec.group.is_some()) {
        notes.push("the data comes with its own test set, so --test-share and --group change nothing".into());
    }
    let mut data = match (main, test) {
        (Part::Table(main), None) => from_tables(vec![main], spec)?,
        (Part::Table(main), Some(Part::Table(test))) => from_tables(vec![main, test], spec)?,
        (main, test) => {
            from_pictures(collect::pictures(main, test, Request { spec, format: None, progress })?, spec)?
        }
    };
    data.notes.extend(notes);
    data.apply_corrections();
    if data.train.is_empty() {
        refuse!("{}: corrections exclude every training sample; --no-corrections ignores them", spec.source);
    }
    Ok(data)
}

pub(super) fn check_classes(labels: &Labels, spec: &DataSpec, is_table: bool) -> Result<()> {
    let source = &spec.source;
    let remedy = if is_table {
        "choose another column with --label"
    } else {
        "put each class in a folder of its own, name the files like cat.1.jpg, or give the CSV that lists them"
    };
    match &labels.names[..] {
        [] => refuse!("{source}: nothing has a label; {remedy}"),
        [only] => refuse!("{source}: there is only one class, \"{only}\", and training needs two; {remedy}"),
        many if many.len() > MOST_CLASSES => {
            refuse!(
                "{source}: {} classes is over the limit of {}; {remedy}",
                grouped(many.len()),
                grouped(MOST_CLASSES)
            )
        }
        _ => Ok(()),
    }
}

/// The labels of all the samples, and their split.
struct Division {
    classes: Vec<String>,
    labels: Vec<u32>,
    train: Vec<u32>,
    test: Vec<u32>,
    notes: Vec<String>,
    skipped: usize,
}

/// `parts` holds the main part's labels, then those of a test set that came with it.
fn divide(mut parts: Vec<Labels>, groups: Option<&[u32]>, spec: &DataSpec, noun: &str) -> Result<Division> {
    let Labels { names: classes, codes: mut labels } = parts.remove(0);
    let own = labels.len();
    let mut train = split::labelled(&labels, 0..own);
    let (mut notes, mut skipped) = (Vec::new(), own - train.len());
    let mut test = Vec::new();
    if let Some(given) = parts.first() {
        let (codes, unknown) = given.matched_to(&classes);
        labels.extend(codes);
        test = split::labelled(&labels, own..labels.len());
        if test.is_empty() {
            refuse!(
                "nothing in the test set has one of the training classes ({}){}; name its classes the same way",
                some_of(&classes, 5),
                if unknown.is_empty() { String::new() } else { format!(": it has {}", some_of(&unknown, 5)) },
            );
        }
        skipped += given.unlabelled();
        if !unknown.is_empty() {
            let strangers = labels.len() - own - test.len() - given.unlabelled();
            let what = counted(strangers, &format!("test {noun}"));
            notes.push(format!("skipped {what} of a class that training lacks: {}", some_of(unknown, 5)));
        }
    } else if spec.share() > 0.0 {
        (train, test) = split::hold_out(&train, (&labels, classes.len()), groups, spec.share(), spec.seed);
        match &spec.group {
            Some(group) if test.is_empty() => refuse!(
                "{}: --group {group} leaves nothing to hold out; each class needs two groups or more",
                spec.source
            ),
            None if test.is_empty() => {
                notes.push(format!("there are too few different {noun}s to hold any out"));
            }
            _ => {}
        }
    }
    if skipped > 0 {
        notes.push(format!("skipped {} with no label (empty, NA or ?)", counted(skipped, noun)));
    }
    skipped = labels.len() - train.len() - test.len();
    if let Some(most) = spec.per_class {
        train = split::thin(&train, (&labels, classes.len()), most, spec.seed);
    }

    let counts = labels::count(classes.len(), &labels, &[&train[..], &test].concat());
    let loners = classes
        .iter()
        .zip(&counts)
        .filter(|(_, count)| **count == 1)
        .map(|(class, _)| format!("\"{class}\""));
    if counts.contains(&1) && counts.iter().any(|&count| count >= 10) {
        notes.push(format!("only one {noun} is labelled {}; is that a slip?", some_of(loners, 5)));
    }
    let sizes = classes.iter().zip(counts).map(|(class, count)| format!("{class} ({})", grouped(count)));
    notes.insert(0, format!("{}: {}", counted(classes.len(), "class"), some_of(sizes, 10)));
    Ok(Division { classes, labels, train, test, notes, skipped })
}

impl Division {
    fn into_dataset(self, spec: &DataSpec, what: &str, parts: (Samples, Preprocessing, Scale)) -> Dataset {
        let Self { classes, labels, train, mut test, mut notes, skipped } = self;
        let (samples, preprocessing, scale) = parts;
        let name = spec.source.title();
        split::interleave(&mut test, (&labels, classes.len()));
        notes.insert(
            0,
            format!("{name}: {what}; {} to train on, {} to test", grouped(train.len()), grouped(test.len())),
        );
        let (spec, samples) = (spec.clone(), Arc::new(samples));
        Dataset {
            name,
            spec,
            samples,
            preprocessing,
            scale,
            classes,
            labels,
            train,
            test,
            uncorrected_test: None,
            notes,
            skipped,
        }
    }
}

fn from_pictures(pictures: collect::Pictures, spec: &DataSpec) -> Result<Dataset> {
    let collect::Pictures { values, origin, format, labels, groups, notes, skipped } = pictures;
    check_classes(&labels[0], spec, false)?;
    let mut division = divide(labels, groups.as_deref(), spec, "picture")?;
    division.notes.extend(notes);
    division.skipped += skipped;
    // Small pictures have corners that hardly vary, which standardising would blow up.
    let is_plain = format.features == Features::Pixels && format.width * format.height <= 32 * 32;
    let is_classic = spec.builtin() == Some(Builtin::CatsDogs) && format.features == Features::Pixels;
    let scale = spec.scale.unwrap_or(if is_plain || is_classic { Scale::Unit } else { Scale::Standard });
    let scaling = Scaling::learn(scale, &values, &division.train);
    let what = format!("{} as {format}", counted(values.dim().0, "picture"));
    let preprocessing = Preprocessing::Pictures { format, scaling: scaling.clone() };
    Ok(division.into_dataset(spec, &what, (Samples { values, scaling, origin }, preprocessing, scale)))
}

fn from_tables(tables: Vec<Table>, spec: &DataSpec) -> Result<Dataset> {
    let main = &tables[0];
    let named = spec.label.as_deref().or(spec.builtin().and_then(Builtin::label));
    let group = spec.group.as_ref().map(|name| main.column(name, "--group")).transpose()?;
    let mut passed_over = main.columns(&spec.ignore, "--ignore")?;
    passed_over.extend(group);
    let label = table::label::choose(main, named, &passed_over)?;
    let mut labels = vec![table::label::read(main, label, spec)?];
    check_classes(&labels[0], spec, true)?;
    for test in &tables[1..] {
        let Some(column) = test.matching(&main.heading, label) else {
            refuse!(
                "{}: it has no column \"{}\" for the label; a test set needs one",
                test.name,
                main.heading.names[label]
            );
        };
        labels.push(test.labels_among(column, &labels[0].names));
    }
    passed_over.push(label);
    let telling = table::duplicates::telling_columns(main, &passed_over);
    let copies = telling.as_ref().and_then(|columns| table::duplicates::groups(main, columns));
    let groups = group.map(|column| main.groups(column));
    let mut division = divide(labels, groups.as_deref().or(copies.as_deref()), spec, "row")?;
    let is_copy = |&row: &u32| copies.as_ref().is_some_and(|copies| copies[row as usize] != row);
    if copies.is_some() && groups.is_none() && tables.len() == 1 && !division.test.is_empty() {
        division.notes.push(split::kept_together((0..main.rows() as u32).filter(is_copy).count()));
    }

    let scale = spec.scale.unwrap_or(if spec.is_generated() { Scale::None } else { Scale::Standard });
    let training =
        table::Training { table: main, rows: &division.train, labels: &division.labels, label, group };
    let (encoding, mut notes) = training.learn(spec, scale)?;
    let originals: Vec<u32> = division.train.iter().copied().filter(|row| !is_copy(row)).collect();
    notes.extend(
        table::Training { rows: &originals, ..training }
            .giveaways(&encoding)
            .filter(|_| spec.builtin().is_none()),
    );
    let (values, oddities) = encoding.encode(&tables)?;
    if tables.len() > 1 && telling.is_some() {
        let key =
            |&row: &u32| xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(super::samples::row(&values, row)));
        notes.extend(split::overlap(division.train.iter().map(key), division.test.iter().map(key), "row"));
    }
    division.notes.extend(notes.into_iter().chain(oddities.notes()));
    division.notes.extend(tables.iter().flat_map(|table| table.notes.clone()));
    let what = format!("{}, label \"{}\"", counted(values.nrows(), "row"), main.heading.names[label]);
    let samples =
        Samples { values: Values::Floats(values), scaling: Scaling::NONE, origin: Origin::Rows(tables) };
    Ok(division.into_dataset(spec, &what, (samples, Preprocessing::Table(encoding), scale)))
}
