//! Loading data to judge a trained model on: the model's own preprocessing, and nothing learnt.

use std::sync::Arc;

use strum::{Display, EnumString, VariantArray};

use super::collect::{self, Request};
use super::labels::Labels;
use super::provenance::Role;
use super::source::{self, Found, Part};
use super::table::{Encoding, Table};
use super::{DataSpec, Dataset, Origin, Preprocessing, Progress, Provenance, Samples};
use super::{Scale, Scaling, UNLABELLED, Values, split};
use crate::Result;
use crate::error::refuse;
use crate::text::{counted, some_of};

/// What a model knows of data.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub classes: &'a [String],
    pub preprocessing: &'a Preprocessing,
    pub provenance: &'a Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Selection {
    Test,
    Train,
    All,
}

/// The selected samples become the data set's test set, labelled or not. Without a selection they
/// are the held-out ones, if there are any.
pub fn load_for_model(
    spec: &DataSpec,
    known: Known,
    selection: Option<Selection>,
    progress: &Progress,
) -> Result<Dataset> {
    let mut spec = DataSpec { corrections: known.provenance.corrections.clone(), ..spec.clone() };
    if spec.is_generated() {
        (spec.draw, spec.noise) = (Some(known.provenance.draw), known.provenance.noise);
    }
    let Found { main, test, mut notes } = source::open(&spec, known.classes, progress)?;
    let (samples, parts, mut skipped) = match (known.preprocessing, main, test) {
        (Preprocessing::Table(encoding), Part::Table(main), test) => {
            encoding.check_fits(&main, known.classes)?;
            let test = test.and_then(|test| if let Part::Table(table) = test { Some(table) } else { None });
            let (samples, parts) = encode(
                (encoding, known.classes),
                [main].into_iter().chain(test).collect(),
                &spec,
                &mut notes,
            )?;
            (samples, parts, 0)
        }
        (Preprocessing::Table(_), ..) => {
            refuse!("{} holds pictures, but the model reads a table", spec.source)
        }
        (_, Part::Table(_), _) => {
            refuse!("{} is a table with no picture paths, but the model reads pictures", spec.source)
        }
        (Preprocessing::Pictures { format, scaling }, main, test) => {
            let read =
                collect::pictures(main, test, Request { spec: &spec, format: Some(format), progress })?;
            notes.extend(read.notes);
            (
                Samples { values: read.values, scaling: scaling.clone(), origin: read.origin },
                read.labels,
                read.skipped,
            )
        }
    };

    let matched: Vec<_> = parts.iter().map(|part| part.matched_to(known.classes)).collect();
    let labels: Vec<u32> = matched.iter().flat_map(|(codes, _)| codes).copied().collect();
    let given_test = (parts.len() > 1).then(|| parts[0].codes.len());
    let (mut test, train, account) = select(&samples, known.provenance, given_test, selection, &spec)?;
    notes.insert(0, account);
    let mut unknown: Vec<&str> = matched.iter().flat_map(|(_, unknown)| unknown).copied().collect();
    unknown.sort_unstable();
    unknown.dedup();
    if !unknown.is_empty() {
        notes.push(format!(
            "the model has no class {}; its classes are {}",
            some_of(unknown, 5),
            some_of(known.classes, 5)
        ));
    }
    skipped += test.iter().filter(|&&sample| labels[sample as usize] == UNLABELLED).count();
    split::interleave(&mut test, (&labels, known.classes.len()));
    let mut data = Dataset {
        name: spec.source.title(),
        spec,
        samples: Arc::new(samples),
        preprocessing: known.preprocessing.clone(),
        scale: Scale::None,
        classes: known.classes.to_vec(),
        train: train.into_iter().filter(|&sample| labels[sample as usize] != UNLABELLED).collect(),
        labels,
        test,
        uncorrected_test: None,
        notes,
        skipped,
    };
    data.apply_corrections();
    Ok(data)
}

fn encode(
    (encoding, classes): (&Encoding, &[String]),
    tables: Vec<Table>,
    spec: &DataSpec,
    notes: &mut Vec<String>,
) -> Result<(Samples, Vec<Labels>)> {
    let labels = |table: &Table| {
        let column = match &spec.label {
            Some(name) => Some(table.column(name, "--label")?),
            None => table.matching(&encoding.heading, encoding.label),
        };
        Ok(column.map_or_else(|| Labels::none(table.rows()), |column| table.labels_among(column, classes)))
    };
    let labels = tables.iter().map(labels).collect::<Result<_>>()?;
    let (values, oddities) = encoding.encode(&tables)?;
    notes.extend(oddities.notes().chain(tables.iter().flat_map(|table| table.notes.clone())));
    Ok((
        Samples { values: Values::Floats(values), scaling: Scaling::NONE, origin: Origin::Rows(tables) },
        labels,
    ))
}

/// The selected samples, the others that the model was trained on, and a line that says which.
fn select(
    samples: &Samples,
    provenance: &Provenance,
    given_test: Option<usize>,
    selection: Option<Selection>,
    spec: &DataSpec,
) -> Result<(Vec<u32>, Vec<u32>, String)> {
    let (roles, has_whole_test) = provenance.roles(samples);
    let all = 0..samples.count() as u32;
    let with = |wanted: &dyn Fn(Role) -> bool| -> Vec<u32> {
        all.clone().filter(|&at| wanted(roles[at as usize])).collect()
    };
    let mut trained = with(&|role| role == Role::Train);
    let noun = if matches!(samples.origin, Origin::Rows(_)) { "row" } else { "picture" };
    let (held_out, how) = match given_test {
        Some(first) => {
            trained.retain(|&sample| (sample as usize) < first);
            ((first as u32..all.end).collect(), "of its test set")
        }
        None if has_whole_test => (with(&|role| role == Role::Test), "that training held out"),
        None if trained.is_empty() => {
            (all.clone().collect(), "(all of them: the model does not know them as its training data)")
        }
        None if roles.contains(&Role::Unknown) => {
            (with(&|role| role == Role::New), "that the model is known not to have been trained on")
        }
        None => (with(&|role| role != Role::Train), "that the model was not trained on"),
    };
    let source = &spec.source;
    let (chosen, others, how) = match (selection, given_test) {
        (None | Some(Selection::Test), _) if !held_out.is_empty() => (held_out, trained, how),
        (Some(Selection::Test), _) => {
            refuse!("{source}: the model was trained on all of it; give other data, or --split train")
        }
        (Some(Selection::Train), Some(first)) if trained.is_empty() => {
            ((0..first as u32).collect(), Vec::new(), "of its training set")
        }
        (Some(Selection::Train), _) if trained.is_empty() => {
            refuse!("{source}: the model was not trained on it; leave out --split")
        }
        (Some(Selection::Train), _) => (trained, Vec::new(), "that the model was trained on"),
        _ if trained.is_empty() => (all.collect(), Vec::new(), "(all of them)"),
        _ => {
            (all.collect(), Vec::new(), "(all of them, including those trained on, which flatters the model)")
        }
    };
    let account = format!("{}: using the {} {how}", source.title(), counted(chosen.len(), noun));
    Ok((chosen, others, account))
}
