//! Loading data under a stored schema: to score a model, to review it, or to go on with its run.

use std::ops::Range;
use std::sync::Arc;

use strum::{Display, EnumString, VariantArray};

use super::collect::{self, Request};
use super::encode::{self, ImputationStats, TableEncoder};
use super::fit::given_validation;
use super::infer::{self, groups};
use super::open::{Opener, Part};
use crate::dataset::split::{self, Grouping};
use crate::dataset::{DataSpec, Dataset, Origin, Provenance, Role, Samples, Transform, relabel};
use crate::error::{Remedy, Result, Setting, refuse};
use crate::note::{Note, Scored};
use crate::progress::Progress;
use crate::read::table::Table;
use crate::schema::{Preprocessing, Schema, TableSchema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Selection {
    Test,
    Train,
    All,
}

/// A data set whose split is still to be filled in.
struct Unsplit {
    data: Dataset,
    /// The samples of the main part, and of the test set that came with it.
    main: Range<usize>,
    test: Range<usize>,
    stats: ImputationStats,
    /// From a manifest.
    groups: Option<Vec<u32>>,
}

/// With `run`, only the samples that its training had are read.
fn read(
    spec: &DataSpec,
    schema: &Arc<Schema>,
    run: Option<&Provenance>,
    progress: &Progress,
) -> Result<Unsplit> {
    let mut opener = Opener { spec, schema: Some(schema), progress, notes: Vec::new() };
    let mut parts = opener.open_main()?;
    opener.open_test(&mut parts.test, schema.classes())?;
    let (mut notes, mut stats, mut skipped, mut groups) = (opener.notes, ImputationStats::default(), 0, None);
    let (samples, targets, [main, test, validation]) = match &schema.preprocessing {
        Preprocessing::Table(columns) => {
            let table = |part| match part {
                Part::Table(table) => Ok(table),
                _ => refuse!("{} holds pictures, but the model reads a table", spec.source),
            };
            let tables =
                [Some(parts.main), parts.test].into_iter().flatten().map(table).collect::<Result<_>>()?;
            let samples;
            (samples, stats) = encode_tables(columns, tables, run)?;
            let Origin::Rows(tables) = &samples.origin else { unreachable!("tables were encoded") };
            notes.extend(tables.iter().flat_map(|table| table.notes.clone()));
            let label = |table: &Table| {
                let named = spec
                    .columns
                    .label
                    .as_ref()
                    .filter(|_| run.is_none())
                    .map(|name| table.column(name))
                    .transpose()?;
                encode::targets(&schema.target, table, named.or(table.place_of(columns.label)))
            };
            let mut targets = label(&tables[0])?;
            for table in &tables[1..] {
                targets.extend(&label(table)?);
            }
            let ranges = [0..tables[0].rows(), tables[0].rows()..samples.count(), 0..0];
            (samples, targets, ranges)
        }
        Preprocessing::Pictures { format, scaling, .. } => {
            let pictures = collect::pictures(
                parts,
                Request { spec, format: Some(format), is_for_training: run.is_some(), progress },
            )?;
            let (targets, ranges) = (pictures.targets(schema.classes()), pictures.ranges());
            notes.extend(pictures.notes);
            (skipped, groups) = (pictures.skipped, pictures.groups);
            (
                Samples::new(pictures.values, Transform::Scale(scaling.clone()), pictures.origin),
                targets,
                ranges,
            )
        }
    };
    let data = Dataset {
        name: spec.source.title(),
        spec: spec.clone(),
        schema: schema.clone(),
        samples: Arc::new(samples),
        scale: infer::pictures::scale(spec, schema.picture_format()),
        validation: given_validation(&targets, validation, schema),
        targets,
        train: Vec::new(),
        test: Vec::new(),
        duplicates: Vec::new(),
        grouping: Grouping::default(),
        uncorrected: None,
        notes,
        skipped,
    };
    Ok(Unsplit { data, main, test, stats, groups })
}

/// Rows that have been added to a run's table since it began are left out.
fn encode_tables(
    columns: &TableSchema,
    tables: Vec<Table>,
    run: Option<&Provenance>,
) -> Result<(Samples, ImputationStats)> {
    let (encoder, rows) = (TableEncoder::new(columns), tables[0].rows());
    let (samples, stats) = encoder.encode(tables)?;
    let Some(own) = run.and_then(|run| run.locate(&samples, rows)).filter(|own| own.len() < rows) else {
        return Ok((samples, stats));
    };
    let Origin::Rows(mut tables) = samples.origin else { unreachable!("tables were encoded") };
    tables[0].keep_rows(own);
    encoder.encode(tables)
}

/// The data set of a saved run, split as it was. The caller checks that it has not changed.
pub fn load_for_run(
    spec: &DataSpec,
    schema: &Arc<Schema>,
    provenance: &Provenance,
    progress: &Progress,
) -> Result<Dataset> {
    let Unsplit { mut data, main, test, groups, .. } = read(spec, schema, Some(provenance), progress)?;
    let (targets, classes) = (&data.targets, schema.classes().len());
    let is_known = |sample| targets.get(sample).is_some() && targets.stratum(sample) < classes.max(1);
    (data.train, data.test) = provenance.split(&data.samples, main.len(), is_known);
    data.skipped += test.end - targets.labelled(0..test.end).len();
    data.duplicates = targets
        .labelled(test)
        .into_iter()
        .filter(|sample| data.test.binary_search(sample).is_err())
        .collect();
    // For any new run on this data, which will cut its own validation set.
    let found = match (&data.samples.origin, schema.table()) {
        (Origin::Rows(tables), Some(columns)) => {
            groups::of_table(&tables[0], tables[0].place_of(columns.label).unwrap_or(0), spec)
        }
        (origin, _) => {
            groups::of_pictures((&data.samples.values, origin), groups.as_deref(), targets, main.len(), spec)
        }
    };
    data.grouping = found.map(|found| found.grouping).unwrap_or_default();
    split::interleave(&mut data.test, &data.targets, classes);
    relabel::apply(&mut data);
    Ok(data)
}

/// The selected samples become the data set's test set, labelled or not. Without a selection they
/// are those that the model was not trained on, if there are any.
pub fn load_for_model(
    spec: &DataSpec,
    schema: &Arc<Schema>,
    provenance: &Provenance,
    selection: Option<Selection>,
    progress: &Progress,
) -> Result<Dataset> {
    let mut spec = DataSpec { corrections: provenance.corrections.clone(), ..spec.clone() };
    if spec.is_generated() {
        (spec.generated.draw, spec.generated.noise) = (Some(provenance.draw), provenance.noise);
    }
    let Unsplit { mut data, main, test, stats, .. } = read(&spec, schema, None, progress)?;
    stats.check_units()?;
    let roles = provenance.roles(&data.samples, &data.targets);
    let which = select(&mut data, &roles, (main, test), selection)?;
    let kind = data.kind();
    let summary = Note::Scoring { name: data.name.clone(), count: data.test.len(), kind, which };
    let duplicates =
        (!data.duplicates.is_empty()).then_some(Note::DuplicatesNotScored(data.duplicates.len(), kind));
    data.notes.splice(0..0, [Some(summary), duplicates, data.unknown_classes()].into_iter().flatten());
    data.notes.extend(stats.notes());
    data.skipped += data.test.iter().filter(|&&sample| data.targets.get(sample).is_none()).count();
    split::interleave(&mut data.test, &data.targets, schema.classes().len());
    relabel::apply(&mut data);
    Ok(data)
}

/// Fills in the data set's parts, and says which samples its test set is.
fn select(
    data: &mut Dataset,
    roles: &[Role],
    (main, given): (Range<usize>, Range<usize>),
    selection: Option<Selection>,
) -> Result<Scored> {
    let with = |range: &Range<usize>, wanted: &[Role]| -> Vec<u32> {
        range.clone().filter(|&sample| wanted.contains(&roles[sample])).map(|sample| sample as u32).collect()
    };
    let labelled = |mut samples: Vec<u32>| {
        samples.retain(|&sample| data.targets.get(sample).is_some());
        samples
    };
    let trained = with(&main, &[Role::Train]);
    let (unseen, duplicates, which) = if given.is_empty() {
        let [held_out, new] = [Role::Test, Role::New]
            .map(|wanted| roles[main.clone()].iter().filter(|&&role| role == wanted).count());
        let mut unseen = with(&main, &[Role::Test, Role::New]);
        unseen.extend(labelled(with(&main, &[Role::Unused])).into_iter().filter(|_| held_out == 0));
        let which = match (held_out, new) {
            (1.., 0) => Scored::HeldOut,
            (1.., _) => Scored::HeldOutAndNew(new),
            _ if new == main.len() => Scored::AllNew,
            _ if roles.contains(&Role::Unknown) => Scored::KnownNotTrainedOn,
            _ => Scored::NotTrainedOn,
        };
        (unseen, with(&main, &[Role::Duplicate]), which)
    } else {
        let unseen = with(&given, &[Role::Test, Role::New, Role::Unused, Role::Unknown]);
        (unseen, with(&given, &[Role::Train, Role::Duplicate]), Scored::GivenTest)
    };
    let (source, all) = (&data.spec.source, || (0..roles.len() as u32).collect());
    let (test, which) = match selection {
        None | Some(Selection::Test) if !unseen.is_empty() => {
            (data.train, data.duplicates) = (labelled(trained), duplicates);
            (unseen, which)
        }
        None | Some(Selection::Test) if !duplicates.is_empty() => {
            let what = crate::text::counted(duplicates.len(), &data.kind().to_string());
            refuse!(Remedy::ScoreAll => "{source}: its {what} to score are all near-duplicates of training ones")
        }
        Some(Selection::Test) => refuse!(Remedy::ScoreAll => "{source}: the model was trained on all of it"),
        Some(Selection::Train) if !trained.is_empty() => (trained, Scored::TrainedOn),
        Some(Selection::Train) if !given.is_empty() => {
            ((0..main.end as u32).collect(), Scored::GivenTraining)
        }
        Some(Selection::Train) => {
            refuse!(Remedy::LeaveOut(Setting::Split) => "{source}: the model was not trained on it")
        }
        _ if trained.is_empty() && duplicates.is_empty() => (all(), Scored::All),
        _ => (all(), Scored::AllIncludingTrained),
    };
    data.test = test;
    Ok(which)
}
