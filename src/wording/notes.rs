//! What loading understood or skipped, a line for each note.

use std::fmt::Display;

use perceptui::note::{Cells, Note, Passed, SampleKind, Scored, SplitBy, Unused};
use perceptui::text::{brief, counted, grouped, significant, some_of};

pub fn notes(all: &[Note]) -> Vec<String> {
    all.iter().map(note).collect()
}

fn samples(count: usize, kind: SampleKind) -> String {
    counted(count, &kind.to_string())
}

fn quoted(names: &[String]) -> String {
    some_of(names.iter().map(|name| format!("\"{name}\"")), 6)
}

fn with_counts(all: &[(String, usize)]) -> String {
    some_of(all.iter().map(|(name, count)| format!("{name} ({})", grouped(*count))), 10)
}

fn example(Cells { text, column, line, .. }: &Cells) -> String {
    format!("such as \"{text}\" in \"{column}\" on line {line}")
}

fn parts(train: usize, test: usize) -> impl Display {
    format!("{} to train on, {} to test", grouped(train), grouped(test))
}

#[expect(clippy::too_many_lines, reason = "one arm for each note")]
pub fn note(note: &Note) -> String {
    match note {
        Note::Table { name, rows, label, train, test } => {
            format!("{name}: {}, label \"{label}\"; {}", counted(*rows, "row"), parts(*train, *test))
        }
        Note::Pictures { name, count, format, train, test } => {
            format!("{name}: {}, {format}; {}", counted(*count, "picture"), parts(*train, *test))
        }
        Note::Scoring { name, count, kind, which } => {
            format!("{name}: {}", scored(&samples(*count, *kind), *which))
        }
        Note::Classes(classes) => format!("{}: {}", counted(classes.len(), "class"), with_counts(classes)),
        Note::Regression { low, high, mean, could_be_classes } => {
            let [low, high, mean] = [low, high, mean].map(|value| brief(*value, 4));
            let other = if *could_be_classes { "; use --task classify to read it as classes" } else { "" };
            format!("the label is an amount from {low} to {high}, with mean {mean}{other}")
        }
        Note::Inputs { count, numbers, categories, dates, texts } => {
            let sources = [
                (*numbers > 0).then(|| counted(*numbers, "numeric column")),
                (!categories.is_empty()).then(|| format!("the categories of {}", with_counts(categories))),
                (!dates.is_empty()).then(|| format!("the dates of {}", some_of(dates, 6))),
                (!texts.is_empty()).then(|| format!("the words of {}", with_counts(texts))),
            ];
            format!(
                "{} from {}",
                counted(*count, "input"),
                sources.into_iter().flatten().collect::<Vec<_>>().join("; ")
            )
        }
        Note::UnusedColumns(columns) => {
            let listed = some_of(columns.iter().map(|(name, why)| format!("{name} ({})", unused(*why))), 10);
            let can_keep = columns.iter().any(|(_, why)| matches!(why, Unused::Id | Unused::Names));
            format!(
                "left out: {listed}{}",
                if can_keep { "; name a column with --use to keep it" } else { "" }
            )
        }
        Note::Unit { column, unit } => format!("read \"{column}\" as numbers in {unit}"),
        Note::MixedColumn(column) => {
            format!("\"{column}\" mixes numbers and words, so it is read as categories")
        }
        Note::PossibleLeak(columns) => {
            format!(
                "{} alone predicts the label almost perfectly; if it is not known at prediction time, leave it out with --ignore",
                quoted(columns)
            )
        }
        Note::MissingCells(count) => {
            format!("{} missing", counted(*count, "cell") + if *count == 1 { " is" } else { " are" })
        }
        Note::StrayWords(cells) => {
            format!(
                "treated {} in numeric columns as missing, {}",
                counted(cells.count, "word"),
                example(cells)
            )
        }
        Note::UnseenCategories(cells) => {
            format!(
                "{} had a category not seen in training, {}",
                counted(cells.count, "cell"),
                example(cells)
            )
        }
        Note::Encoding { file, encoding } => {
            format!("read {file} as {encoding}; if that is wrong, use --encoding")
        }
        Note::Sheet { file, sheet, others: 0 } => format!("read the sheet \"{sheet}\" of {file}"),
        Note::Sheet { file, sheet, .. } => {
            format!("read the sheet \"{sheet}\" of {file}; use --sheet to choose another")
        }
        Note::LinesAboveData { count, first } => {
            format!(
                "skipped {} above the table, from line {first}; use --skip-rows to change how many",
                counted(*count, "line")
            )
        }
        Note::LinesPassedOver(lines) => {
            format!(
                "skipped {} of comments, totals or repeated headers: {}",
                counted(lines.len(), "line"),
                some_of(lines, 6)
            )
        }
        Note::EmptyLastRows(count) => format!("skipped {} at the end", counted(*count, "empty row")),
        Note::ManifestLabel { file, columns } => format!("{file}: the label comes from {}", quoted(columns)),
        Note::ManifestSplit { file, column } => format!("{file}: \"{column}\" gives the split"),
        Note::ClassesFromFileNames { folder, classes } => {
            format!(
                "the file names in {} give {}: {}",
                folder.display(),
                counted(classes.len(), "class"),
                some_of(classes, 10)
            )
        }
        Note::ClassFromFolder { count, class } => {
            format!("labelled {} as \"{class}\", from the folder's name", counted(*count, "picture"))
        }
        Note::FolderPassedOver(folder, why) => {
            let why = match why {
                Passed::Unreadable(cause) => cause,
                Passed::NoLabels => "its pictures have no labels",
                Passed::NotAPart => "it is not a training, validation or test part",
            };
            format!("skipped {}: {why}", folder.display())
        }
        Note::UnreadablePictures(all) => {
            let listed = some_of(all.iter().map(|(path, why)| format!("{} ({why})", path.display())), 6);
            format!("skipped {}: {listed}", counted(all.len(), "picture"))
        }
        Note::UnlabelledPictures(all) => {
            format!(
                "skipped {} with no label: {}",
                counted(all.len(), "picture"),
                some_of(all.iter().map(|path| path.display()), 4)
            )
        }
        Note::Unlabelled(count, kind) => format!("skipped {} with no label", samples(*count, *kind)),
        Note::NoPretrainedWeights(why) => {
            format!("read the photos as pixels, which does far worse than MobileNet features, because {why}")
        }
        Note::Contrast => {
            "the pictures have more than 8 bits, so the training set's range was scaled from black to white"
                .into()
        }
        Note::Split { share, by } => split(*share, by),
        Note::SplitSettingsUnused => {
            "the data comes with its own test set, so --test-share changes nothing".into()
        }
        Note::TooFewToSplit(kind) => format!("there are too few different {kind}s to hold out a test set"),
        Note::DuplicatesKeptTogether(count) => {
            format!(
                "found {}; a duplicate stays on the same side of the split as its original",
                counted(*count, "duplicate")
            )
        }
        Note::DuplicatesNotScored(count, kind) => {
            format!("left {} out of the score, as duplicates of training {kind}s", samples(*count, *kind))
        }
        Note::UntestedClasses(classes) => {
            format!(
                "the test set has no sample of {}, so the score does not cover every class",
                quoted(classes)
            )
        }
        Note::SingleSampleClasses(classes, kind) => {
            format!("only one {kind} is labelled {}; is that a typo?", quoted(classes))
        }
        Note::UnknownClasses { count, kind, classes } => {
            format!(
                "counted {} as wrong, since the model has no class {}",
                samples(*count, *kind),
                quoted(classes)
            )
        }
        Note::DamagedCorrections { file, lines } => format!(
            "skipped {} in {} ({} {}); fix or delete the damaged text",
            counted(lines.len(), "damaged correction"),
            file.display(),
            if lines.len() == 1 { "line" } else { "lines" },
            some_of(lines, 6)
        ),
        Note::Corrections { changed, excluded } => format!(
            "applied corrections made in Review: {} changed, {} excluded",
            counted(*changed, "label"),
            counted(*excluded, "sample")
        ),
    }
}

fn unused(why: Unused) -> &'static str {
    match why {
        Unused::Ignored => "ignored",
        Unused::Group => "used to group the split",
        Unused::Empty => "empty",
        Unused::Constant => "constant",
        Unused::Id => "an id",
        Unused::Names => "names",
    }
}

fn scored(samples: &str, which: Scored) -> String {
    match which {
        Scored::GivenTest => format!("the {samples} of its test set"),
        Scored::GivenTraining => format!("the {samples} of its training set"),
        Scored::HeldOut => format!("the {samples} held out in training; use --split all for all of them"),
        Scored::HeldOutAndNew(new) => {
            format!("the {samples} that the model was not trained on, {} of them new", grouped(new))
        }
        Scored::NotTrainedOn => {
            format!("the {samples} that the model was not trained on; use --split all for all of them")
        }
        Scored::KnownNotTrainedOn => {
            format!("the {samples} that the model is known not to have been trained on")
        }
        Scored::TrainedOn => format!("the {samples} that the model was trained on"),
        Scored::AllNew => format!("all {samples}, none of which the model was trained on"),
        Scored::All => format!("all {samples}"),
        Scored::AllIncludingTrained => {
            format!("all {samples}, including those that the model was trained on")
        }
    }
}

fn split(share: f64, by: &SplitBy) -> String {
    let share = significant(100.0 * share, 3);
    match by {
        SplitBy::Chance => {
            format!("held out {share}% at random; --test-share, --group and --time change the split")
        }
        SplitBy::Group(column) => {
            format!(
                "held out {share}%, keeping each \"{column}\" on one side of the split; --group none turns that off"
            )
        }
        SplitBy::Time { column, group } => {
            let whole = group
                .as_ref()
                .map_or(String::new(), |group| format!(", keeping each \"{group}\" on one side"));
            format!("held out the latest {share}% by \"{column}\"{whole}; --time none splits at random")
        }
    }
}
