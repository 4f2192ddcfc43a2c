//! What loading understood or passed over. The front ends put each note into words.

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SampleKind {
    Row,
    Picture,
}

/// Why a column is not an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    Ignored,
    Group,
    Empty,
    Constant,
    Id,
    Names,
}

/// Why a folder's pictures were not read.
#[derive(Clone, Debug, PartialEq)]
pub enum Passed {
    Unreadable(String),
    NoLabels,
    NotAPart,
}

/// Which samples of some data a saved model is scored on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scored {
    GivenTest,
    GivenTraining,
    HeldOut,
    /// The held-out samples, and this many that are new since training.
    HeldOutAndNew(usize),
    NotTrainedOn,
    KnownNotTrainedOn,
    TrainedOn,
    AllNew,
    All,
    AllIncludingTrained,
}

/// How the test set was cut from the data.
#[derive(Clone, Debug, PartialEq)]
pub enum SplitBy {
    Chance,
    Group(String),
    Time {
        column: String,
        /// The column whose groups were kept whole.
        group: Option<String>,
    },
}

/// How many cells of a kind there were, and the first of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Cells {
    pub count: usize,
    pub text: String,
    pub column: String,
    pub line: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    Table {
        name: String,
        rows: usize,
        label: String,
        train: usize,
        test: usize,
    },
    Pictures {
        name: String,
        count: usize,
        format: String,
        train: usize,
        test: usize,
    },
    Scoring {
        name: String,
        count: usize,
        kind: SampleKind,
        which: Scored,
    },
    /// Each class with its number of samples.
    Classes(Vec<(String, usize)>),
    Regression {
        low: f64,
        high: f64,
        mean: f64,
        could_be_classes: bool,
    },
    /// Each list but `dates` gives a column's name and its number of inputs.
    Inputs {
        count: usize,
        numbers: usize,
        categories: Vec<(String, usize)>,
        dates: Vec<String>,
        texts: Vec<(String, usize)>,
    },
    UnusedColumns(Vec<(String, Unused)>),
    Unit {
        column: String,
        unit: String,
    },
    MixedColumn(String),
    /// Each of these columns alone predicts the label almost perfectly.
    PossibleLeak(Vec<String>),
    MissingCells(usize),
    StrayWords(Cells),
    UnseenCategories(Cells),

    Encoding {
        file: String,
        encoding: &'static str,
    },
    Sheet {
        file: String,
        sheet: String,
        others: usize,
    },
    LinesAboveData {
        count: usize,
        first: u64,
    },
    /// Comments, totals and repeated headers.
    LinesPassedOver(Vec<u64>),
    EmptyLastRows(usize),
    ManifestLabel {
        file: String,
        columns: Vec<String>,
    },
    ManifestSplit {
        file: String,
        column: String,
    },
    ClassesFromFileNames {
        folder: PathBuf,
        classes: Vec<String>,
    },
    ClassFromFolder {
        count: usize,
        class: String,
    },
    FolderPassedOver(PathBuf, Passed),
    UnreadablePictures(Vec<(PathBuf, String)>),
    UnlabelledPictures(Vec<PathBuf>),
    Unlabelled(usize, SampleKind),
    /// Pictures of more than 8 bits were scaled by the training set's range.
    Contrast,
    /// Photos were read as pixels, because for this reason the pretrained weights could not be had.
    NoPretrainedWeights(String),

    Split {
        share: f64,
        by: SplitBy,
    },
    SplitSettingsUnused,
    TooFewToSplit(SampleKind),
    DuplicatesKeptTogether(usize),
    DuplicatesNotScored(usize, SampleKind),
    UntestedClasses(Vec<String>),
    SingleSampleClasses(Vec<String>, SampleKind),
    /// Samples of classes that the model lacks, which count as wrong.
    UnknownClasses {
        count: usize,
        kind: SampleKind,
        classes: Vec<String>,
    },
    Corrections {
        changed: usize,
        excluded: usize,
    },
    /// Lines of the corrections file that could not be read.
    DamagedCorrections {
        file: PathBuf,
        lines: Vec<usize>,
    },
}
