//! Opening the model that a command names, and the data to try it on.

use std::path::Path;

use anyhow::Result;
use perceptui::Error;
use perceptui::dataset::Dataset;
use perceptui::model::Threshold;
use perceptui::pipeline::{self, Selection};
use perceptui::read::Source;
use perceptui::schema::Vocabulary;
use perceptui::store::ModelFile;
use perceptui::store::runs::Runs;

use super::args::{ModelAndData, ThresholdFlags};
use super::watch;

/// The model in a file, or else in the saved run of that name.
pub fn open(name: &Path) -> perceptui::Result<ModelFile> {
    match Runs::of_user().ok().and_then(|runs| runs.find(name.to_str()?)) {
        Some(run) if !name.is_file() => ModelFile::read(&run),
        _ if name.exists() => ModelFile::read(name),
        _ => {
            let remedy = "`perceptui train --out` writes a model, and `perceptui runs` lists the runs";
            Err(Error::Input(format!(
                "{}: there is no such model file or saved run; {remedy}",
                name.display()
            )))
        }
    }
}

/// The selected samples are the data set's test set.
pub fn load_data(model: &ModelFile, args: &ModelAndData, selection: Option<Selection>) -> Result<Dataset> {
    crate::allocator::keep_freed_memory();
    let mut spec = args.read.spec(Source::named(&args.data)?);
    spec.columns.label.clone_from(&args.label);
    let data = watch::with_bar(|progress| {
        pipeline::load_for_model(&spec, &model.schema, &model.provenance, selection, progress)
    })?;
    if data.samples.count() == 0 {
        return Err(Error::Input(format!(
            "{}: it has no rows; give a table with data under its header",
            spec.source
        ))
        .into());
    }
    Ok(data)
}

/// Gives the model the positive class and the threshold that were asked for, in place of its own.
pub fn apply_threshold(model: &mut ModelFile, flags: &ThresholdFlags) -> Result<(), Error> {
    let classes = model.schema.classes();
    let refusal = |text: &str| Err(Error::Input(text.into()));
    if let Some(name) = &flags.positive {
        let [one, other] = classes else {
            return refusal("only a model of two classes has a positive one; leave out --positive");
        };
        let Some(class) = Vocabulary::new(classes).find(name, name.parse().ok()) else {
            return refusal(&format!(
                "the model has no class \"{name}\"; give --positive \"{one}\" or \"{other}\""
            ));
        };
        model.positive = Some(class);
    }
    match (flags.threshold, model.positive) {
        (None, _) => {}
        _ if !model.network.takes_threshold() => {
            return refusal(
                "a threshold needs two classes and a model that gives probabilities; leave out --threshold",
            );
        }
        (_, None) => {
            return refusal("this model does not record which class is rarer; name one with --positive");
        }
        (Some(probability), Some(positive)) => {
            model.network.threshold = Some(Threshold { positive, probability });
        }
    }
    Ok(())
}
