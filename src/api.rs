//! The supported interface of the library.

#![warn(missing_docs)]

use std::path::{Path, PathBuf};

use crate::dataset::DataSpec;
use crate::error::{Error, Result, refuse};
use crate::model::{Label, Loss};
use crate::note::Note;
use crate::pipeline::{self, Batch, BatchReader, Input};
use crate::progress::Progress;
use crate::read::Source;
use crate::session::{Checkpointer, Run, Session, SessionOptions};
use crate::store::ModelFile;
use crate::train::{Overrides, StepSize, Trainer, TrainingData};

/// A trained model, with everything needed to read new data as its training data was read.
#[derive(Clone, Debug)]
pub struct Model(ModelFile);

/// What a model makes of one row or picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The row's line number, or the picture's path.
    pub input: String,
    /// The class or the amount.
    pub answer: Answer,
}

/// A predicted label.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The answer of a classifier.
    Class {
        /// One of [`Model::classes`].
        name: String,
        /// A perceptron gives none.
        probability: Option<f32>,
    },
    /// The answer of a regression model, in the label's units.
    Value(f64),
}

type Visit<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

impl Model {
    /// Reads a model file of this release or an earlier one.
    ///
    /// ```
    /// let model = perceptui::Model::load("tests/fixtures/model-v1.safetensors")?;
    /// assert_eq!(model.classes(), ["Adelie", "Chinstrap", "Gentoo"]);
    /// assert_eq!(model.predict("data/penguins.csv")?.len(), 344);
    /// # Ok::<(), perceptui::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ModelFile::read(path.as_ref()).map(Self)
    }

    /// Writes the model in one step. It replaces an older model, and no other file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.0.write(path.as_ref())
    }

    /// The classes that it can answer. A regression model has none.
    pub fn classes(&self) -> &[String] {
        self.0.schema.classes()
    }

    /// One prediction for each row of a table, or for each picture in a file, a folder or a zip. A
    /// picture that cannot be read is an error.
    pub fn predict(&self, path: impl AsRef<Path>) -> Result<Vec<Prediction>> {
        self.collect(|reader| reader.read(&Source::named(path.as_ref())?))
    }

    /// One prediction for each row of a table that is given as text, with its header.
    pub fn predict_csv(&self, table: &str) -> Result<Vec<Prediction>> {
        self.collect(|reader| reader.read_stream("the table", std::io::Cursor::new(table.to_owned())))
    }

    fn collect(&self, read: impl FnOnce(&mut BatchReader<Visit>) -> Result<()>) -> Result<Vec<Prediction>> {
        let (ModelFile { network, schema, provenance, .. }, mut all) = (&self.0, Vec::new());
        let mut visit = |batch: Batch| {
            for (prediction, &row) in
                network.predictions(batch.samples, &batch.wanted).into_iter().zip(&batch.wanted)
            {
                let input = match (batch.describe)(row).0 {
                    Input::Row { line, .. } => line.to_string(),
                    Input::Picture { shown, .. } => shown.display().to_string(),
                    Input::Named(name) => name,
                };
                let probability = (network.loss == Loss::CrossEntropy).then_some(prediction.confidence);
                let answer = match prediction.label {
                    Label::Class(class) => {
                        Answer::Class { name: schema.classes()[class as usize].clone(), probability }
                    }
                    Label::Value(value) => Answer::Value(value),
                };
                all.push(Prediction { input, answer });
            }
            Ok::<(), Error>(())
        };
        let (spec, progress) = (DataSpec::default(), Progress::default());
        let mut reader = BatchReader::new((schema, provenance), &spec, &[], &progress, &mut visit as Visit);
        read(&mut reader)?;
        for note in reader.finish()? {
            if let Note::UnreadablePictures(failures) = note {
                return Err(Error::unreadable(&failures[0].0, &failures[0].1));
            }
        }
        Ok(all)
    }
}

/// What [`train`] cannot work out from the data.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// The column to predict, by name or by number from 1. It is needed if several could be the label.
    pub label: Option<String>,
    /// The test set. Without one, a fifth of the data is held out.
    pub test: Option<PathBuf>,
    /// Decides the split, the first weights and the order of the samples.
    pub seed: u64,
}

/// What [`train`] gives.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Its accuracy on the test set, or for regression its RMSE. `None` if nothing could be held out.
    pub test_score: Option<f64>,
}

/// Trains the model that `perceptui train` would with no other flags, on a table or a folder of
/// pictures. It saves no run and reads no label corrections. For photos it downloads the `MobileNet`
/// weights once (15 MB), and reads pixels if they cannot be had.
pub fn train(data: impl AsRef<Path>, options: &TrainOptions) -> Result<Trained> {
    let mut spec = DataSpec {
        test: options.test.as_deref().map(Source::named).transpose()?,
        ..DataSpec::of(Source::named(data.as_ref())?)
    };
    (spec.columns.label, spec.split.seed) = (options.label.clone(), options.seed);
    spec.pictures.is_auto = true;
    let training = TrainingData::new(pipeline::load(&spec, &Progress::default())?);
    let plan = Overrides { seed: options.seed, ..Overrides::default() }.plan(&training.data)?;
    let run = Run::new(
        Trainer::new(&training, plan.settings, Vec::new()),
        Checkpointer::new(false),
        plan.challenger,
    );
    let mut session =
        Session::new(run, None, SessionOptions { report_every: Some(u64::MAX), ..SessionOptions::default() });
    rayon::scope(|_| {
        while session.is_working() {
            session.step(StepSize::Chunk);
        }
    });
    let (summary, _) = session.close();
    if summary.state.diverged {
        refuse!("{}: training diverged; look for extreme values in it", spec.source);
    }
    let model = Model(ModelFile::new(summary.outcome.network.clone(), &summary.state, &training.data));
    Ok(Trained { model, test_score: summary.outcome.test.metrics.score() })
}
