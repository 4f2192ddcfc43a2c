//! Loading data to train on: split first, then fit the schema to the training part, then apply it.

use std::ops::Range;
use std::sync::Arc;

use super::collect::{self, Request};
use super::encode::{self, TableEncoder};
use super::infer::columns::TrainingRows;
use super::infer::{self, groups, label, leaks};
use super::listing::Parts;
use super::open::{Opener, Part};
use crate::dataset::split::{self, Grouping};
use crate::dataset::{DataSpec, Dataset, Hashed, RowHashes, Samples, Targets, Transform, relabel};
use crate::error::{Remedy, Result, Setting, refuse};
use crate::note::{Note, SampleKind, SplitBy};
use crate::progress::Progress;
use crate::read::table::Table;
use crate::read::{Builtin, Source, idx};
use crate::schema::{Features, Preprocessing, Schema, Target, Task};
use crate::text::some_of;

pub fn load(spec: &DataSpec, progress: &Progress) -> Result<Dataset> {
    spec.check()?;
    let mut opener = Opener { spec, schema: None, progress, notes: Vec::new() };
    let Parts { main, test, validation } = opener.open_main()?;
    check_settings_apply(spec, &main)?;
    if (test.is_some() || spec.test.is_some()) && spec.split.test_share.is_some() {
        opener.notes.push(Note::SplitSettingsUnused);
    }
    let mut data = match main {
        Part::Table(main) => from_table(main, test, opener)?,
        main => from_pictures(Parts { main, test, validation }, opener)?,
    };
    record_features(&mut data);
    split::interleave(&mut data.test, &data.targets, data.schema.classes().len());
    relabel::apply(&mut data);
    if data.train.is_empty() {
        refuse!(Remedy::IgnoreCorrections => "{}: corrections exclude every training sample", spec.source);
    }
    adopt_new_classes(&mut data);
    describe_classes(&mut data);
    Ok(data)
}

/// Gives the model the classes that corrections have made in the training part.
fn adopt_new_classes(data: &mut Dataset) {
    let mut classes = data.schema.classes().to_vec();
    if data.classes().len() == classes.len() {
        return;
    }
    let counted = data.classes().iter().zip(data.targets.class_counts(&data.train)).skip(classes.len());
    classes.extend(counted.filter(|&(_, count)| count > 0).map(|(name, _)| name.clone()));
    for targets in
        [&mut data.targets].into_iter().chain(data.uncorrected.as_mut().map(|(_, targets)| targets))
    {
        if let Targets::Classes(labels) = targets {
            *labels = labels.matched_to(&classes);
        }
    }
    data.validation.retain(|&sample| data.targets.stratum(sample) < classes.len());
    Arc::make_mut(&mut data.schema).target = Target::Classes(classes);
}

/// Puts what `auto` chose into the spec, so that loading it again cannot choose otherwise.
fn record_features(data: &mut Dataset) {
    if std::mem::take(&mut data.spec.pictures.is_auto) && data.has_files() && data.spec.builtin().is_none() {
        data.spec.pictures.features = data.schema.picture_format().map(|format| format.features);
    }
}

/// Refuses a setting that this kind of data would silently ignore.
fn check_settings_apply(spec: &DataSpec, main: &Part) -> Result<()> {
    let DataSpec { columns, pictures, .. } = spec;
    let may_be_manifest = match &spec.source {
        Source::Path(path) => !path.is_dir() && !idx::holds_pictures(path),
        other => *other == Source::Stdin,
    };
    let is_table = matches!(main, Part::Table(_));
    let misplaced = [
        (Setting::Size, is_table && pictures.size.is_some()),
        (Setting::Resample, is_table && pictures.resample.is_some()),
        (Setting::Features, is_table && pictures.features.and_then(Features::pretrained).is_some()),
        (Setting::Classes, !matches!(main, Part::Idx(..)) && !pictures.classes.is_empty()),
        (Setting::Use, !is_table && !columns.keep.is_empty()),
        (Setting::Categorical, !is_table && !columns.categorical.is_empty() && !may_be_manifest),
        (Setting::Inputs, !is_table && !columns.derived.is_empty()),
        (Setting::Text, !is_table && !columns.text.is_empty()),
        (Setting::Time, !is_table && spec.split.time.column().is_some()),
        (Setting::Task, !is_table && columns.task == Some(Task::Regress)),
    ];
    if let Some((setting, _)) = misplaced.into_iter().find(|(_, is_misplaced)| *is_misplaced) {
        refuse!(Remedy::LeaveOut(setting) => "{} {}", spec.source, if is_table { "is a table" } else { "holds pictures" });
    }
    Ok(())
}

/// The training and the test samples among those of the main part, which are `0..count`.
struct Split {
    train: Vec<u32>,
    test: Vec<u32>,
    notes: Vec<Note>,
    unlabelled: usize,
}

impl Split {
    /// `by` is `None` if a test set comes with the data.
    fn new(
        targets: &Targets,
        count: usize,
        grouping: &Grouping,
        by: Option<SplitBy>,
        spec: &DataSpec,
        kind: SampleKind,
    ) -> Result<Self> {
        let (options, mut train) = (&spec.split, targets.labelled(0..count));
        let (unlabelled, mut test, mut notes) = (count - train.len(), Vec::new(), Vec::new());
        if let Some(by) = by.filter(|_| options.share() > 0.0) {
            (train, test) = grouping.hold_out(&train, targets, options.share(), (options.seed, 0));
            if let Some(name) = options.group.column().or(options.time.column()).filter(|_| test.is_empty()) {
                refuse!(
                    "{}: splitting by \"{name}\" leaves nothing to hold out; each class needs at least two different values of that column",
                    spec.source
                );
            }
            notes.push(if test.is_empty() {
                Note::TooFewToSplit(kind)
            } else {
                Note::Split { share: options.share(), by }
            });
        }
        if let Some(most) = options.per_class {
            if targets.classes().is_empty() {
                refuse!(Remedy::LeaveOut(Setting::PerClass) => "{}: its label is a number, not a class", spec.source);
            }
            train = split::thin(&train, targets, most, options.seed);
        }
        Ok(Self { train, test, notes, unlabelled })
    }

    /// Takes the labelled samples of `range` as the test set, but for copies of training samples, which
    /// it returns. `key` is what a sample and its copy share, if copies can be told.
    fn take_given_test<K: Eq + std::hash::Hash + Send + Sync>(
        &mut self,
        range: Range<usize>,
        targets: &Targets,
        schema: &Schema,
        key: Option<&(impl Fn(u32) -> K + Sync)>,
    ) -> Result<Vec<u32>> {
        let (given, classes) = (targets.labelled(range.clone()), schema.classes());
        self.unlabelled += range.len() - given.len();
        if given.iter().all(|&sample| !classes.is_empty() && targets.stratum(sample) >= classes.len()) {
            let unknown = some_of(&targets.classes()[classes.len()..], 5);
            let found = if unknown.is_empty() { "no labels".into() } else { unknown };
            refuse!(
                "the test set has {found}, and training has {}; label it the same way",
                if classes.is_empty() { "numbers".into() } else { some_of(classes, 5) }
            );
        }
        let (duplicates, test) = match key {
            Some(key) => split::part_copies(&given, &self.train, key),
            None => (Vec::new(), given),
        };
        self.test = test;
        Ok(duplicates)
    }

    fn into_dataset(
        self,
        spec: &DataSpec,
        schema: Schema,
        samples: Samples,
        targets: Targets,
        grouping: Grouping,
    ) -> Dataset {
        let (name, count, train, test) =
            (spec.source.title(), samples.count(), self.train.len(), self.test.len());
        let (summary, kind) = match &schema.preprocessing {
            Preprocessing::Table(table) => (
                Note::Table {
                    name: name.clone(),
                    rows: count,
                    label: table.header.names[table.label].clone(),
                    train,
                    test,
                },
                SampleKind::Row,
            ),
            Preprocessing::Pictures { format, .. } => (
                Note::Pictures { name: name.clone(), count, format: format.to_string(), train, test },
                SampleKind::Picture,
            ),
        };
        let unlabelled = (self.unlabelled > 0).then_some(Note::Unlabelled(self.unlabelled, kind));
        Dataset {
            name,
            spec: spec.clone(),
            scale: infer::pictures::scale(spec, schema.picture_format()),
            schema: Arc::new(schema),
            samples: Arc::new(samples),
            targets,
            train: self.train,
            validation: Vec::new(),
            test: self.test,
            duplicates: Vec::new(),
            grouping,
            uncorrected: None,
            notes: [summary].into_iter().chain(self.notes).chain(unlabelled).collect(),
            skipped: self.unlabelled,
        }
    }
}

fn from_table(main: Table, mut test: Option<Part>, mut opener: Opener) -> Result<Dataset> {
    let (spec, rows) = (opener.spec, main.rows());
    let mut passed_over = main.columns(&spec.columns.ignore)?;
    let named =
        [&spec.split.group, &spec.split.time].map(|column| column.column().map(|name| main.column(name)));
    passed_over.extend(named.into_iter().flatten().collect::<Result<Vec<_>>>()?);
    let name =
        spec.columns.label.as_deref().or((spec.builtin() == Some(Builtin::Penguins)).then_some("species"));
    let label = label::choose(&main, name, &passed_over, &spec.columns)?;
    let (mut target, remark) = label::target(&main, label, &spec.columns)?;
    let mut targets = encode::targets(&target, &main, Some(label))?;

    let found = groups::of_table(&main, label, spec)?;
    let is_split = test.is_none() && spec.test.is_none();
    let mut split =
        Split::new(&targets, rows, &found.grouping, is_split.then_some(found.by), spec, SampleKind::Row)?;
    split.notes.extend(
        (found.duplicates > 0 && !split.test.is_empty())
            .then_some(Note::DuplicatesKeptTogether(found.duplicates)),
    );
    let training = TrainingRows { table: &main, rows: &split.train, label, group: found.group_column };
    let (columns, mut notes) = training.fit(&spec.columns, infer::pictures::scale(spec, None))?;
    if let (Target::Value(encoder), Targets::Values(values)) = (&mut target, &targets) {
        notes.insert(
            0,
            label::standardise(
                encoder,
                split.train.iter().map(|&row| values[row as usize]),
                remark,
                &main,
                label,
            )?,
        );
    }
    notes.extend(
        spec.builtin()
            .is_none()
            .then(|| leaks::find(&main, &columns, &split.train, &targets, &found.grouping))
            .flatten(),
    );
    let schema = Schema { target, preprocessing: Preprocessing::Table(columns) };

    let mut opener = Opener { schema: Some(&schema), notes: std::mem::take(&mut opener.notes), ..opener };
    opener.open_test(&mut test, schema.classes())?;
    let mut tables = vec![main];
    match test {
        Some(Part::Table(test)) => {
            let Some(place) = test.place_of(label) else {
                refuse!(
                    "{}: it has no column \"{}\" for the label; a test set needs one",
                    test.name,
                    tables[0].header.names[label]
                );
            };
            targets.extend(&encode::targets(&schema.target, &test, Some(place))?);
            tables.push(test);
        }
        Some(_) => {
            refuse!(
                "the test set is not the same kind of data as {}; both must be tables, or both pictures",
                spec.source
            )
        }
        None => {}
    }
    notes.extend(tables.iter().flat_map(|table| table.notes.clone()).chain(opener.notes));
    let (samples, stats) = TableEncoder::new(schema.table().expect("it was just made")).encode(tables)?;
    stats.check_units()?;
    let mut duplicates = Vec::new();
    if !is_split {
        let key = |sample| Hashed::Values.row(&samples, &targets, sample);
        let hash = |sample| key(sample) as u32;
        // The rule that `eval` follows, so that both score the same rows.
        let has_copies = || {
            let hashes: Vec<u32> = (rows as u32..samples.count() as u32).map(hash).collect();
            let trained = RowHashes::of(&split.train, hash, found.grouping.groups.as_deref());
            !trained.is_chance(&hashes)
        };
        let key = (found.grouping.are_distinctive && has_copies()).then_some(key);
        duplicates = split.take_given_test(rows..samples.count(), &targets, &schema, key.as_ref())?;
    }
    let mut data =
        Dataset { duplicates, ..split.into_dataset(spec, schema, samples, targets, found.grouping) };
    data.notes.splice(1..1, notes.into_iter().chain(stats.notes()));
    Ok(data)
}

fn from_pictures(mut parts: Parts<Part>, mut opener: Opener) -> Result<Dataset> {
    let Opener { spec, progress, .. } = opener;
    if let Part::Files(super::listing::Listing { labels, .. }) | Part::Idx(_, labels) = &parts.main {
        label::check_classes(&labels.names, &spec.source, None)?;
        opener.open_test(&mut parts.test, &labels.names)?;
    }
    let pictures = collect::pictures(parts, Request { spec, format: None, is_for_training: true, progress })?;
    let classes = pictures.labels[0].names.clone();
    label::check_classes(&classes, &spec.source, None)?;
    let ([main, test, validation], targets) = (pictures.ranges(), pictures.targets(&classes));
    infer::pictures::check_repeats(&pictures.origin, &pictures.labels[0])?;
    let found = groups::of_pictures(
        (&pictures.values, &pictures.origin),
        pictures.groups.as_deref(),
        &targets,
        main.len(),
        spec,
    )?;
    let mut split = Split::new(
        &targets,
        main.len(),
        &found.grouping,
        (!pictures.has_test).then_some(found.by),
        spec,
        SampleKind::Picture,
    )?;
    split.notes.extend(
        (found.duplicates > 0 && !split.test.is_empty())
            .then_some(Note::DuplicatesKeptTogether(found.duplicates)),
    );

    let scaling = infer::pictures::scaling(
        infer::pictures::scale(spec, Some(&pictures.format)),
        &pictures.values,
        &split.train,
    );
    let contrast = pictures.format.tone.range.map(|_| Note::Contrast);
    let preprocessing = Preprocessing::Pictures {
        format: pictures.format,
        scaling: scaling.clone(),
        label: pictures.label_column,
    };
    let schema = Schema { target: Target::Classes(classes), preprocessing };
    let key = found
        .families
        .as_ref()
        .map(|families| |sample: u32| (families[sample as usize], targets.stratum(sample)));
    let duplicates = if pictures.has_test {
        split.take_given_test(test, &targets, &schema, key.as_ref())?
    } else {
        Vec::new()
    };
    let validation = given_validation(&targets, validation, &schema);
    let samples = Samples::new(pictures.values, Transform::Scale(scaling), pictures.origin);
    let mut data = Dataset {
        validation,
        duplicates,
        ..split.into_dataset(spec, schema, samples, targets, found.grouping)
    };
    data.notes.extend(contrast.into_iter().chain(pictures.notes).chain(opener.notes));
    data.skipped += pictures.skipped;
    Ok(data)
}

/// The samples of `range` that have one of the model's classes.
pub(super) fn given_validation(targets: &Targets, range: Range<usize>, schema: &Schema) -> Vec<u32> {
    targets
        .labelled(range)
        .into_iter()
        .filter(|&sample| targets.stratum(sample) < schema.classes().len())
        .collect()
}

/// Adds the notes on the classes, and on what the test set lacks or has too many of.
fn describe_classes(data: &mut Dataset) {
    let (classes, kind) = (data.schema.classes(), data.kind());
    let [trained, tested] = [&data.train, &data.test].map(|part| data.targets.class_counts(part));
    let sizes: Vec<(String, usize)> =
        classes.iter().cloned().zip(trained.iter().zip(&tested).map(|(one, other)| one + other)).collect();
    let named = |test: &dyn Fn(usize) -> bool| {
        Some(
            (0..classes.len())
                .filter(|&class| test(class))
                .map(|class| classes[class].clone())
                .collect::<Vec<_>>(),
        )
        .filter(|found| !found.is_empty())
    };
    let has_large_class = sizes.iter().any(|&(_, size)| size >= 10);
    let notes = [
        (!data.duplicates.is_empty()).then_some(Note::DuplicatesNotScored(data.duplicates.len(), kind)),
        named(&|class| sizes[class].1 == 1 && has_large_class)
            .map(|classes| Note::SingleSampleClasses(classes, kind)),
        named(&|class| tested[class] == 0 && !data.test.is_empty()).map(Note::UntestedClasses),
        data.unknown_classes(),
    ];
    data.notes.extend(notes.into_iter().flatten());
    if !sizes.is_empty() {
        data.notes.insert(1, Note::Classes(sizes));
    }
}
