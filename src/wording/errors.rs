//! Errors, each with the flag that puts it right.

use perceptui::Error;
use perceptui::error::{LabelCandidate, Remedy};
use perceptui::text::{counted, some_of};

pub fn error(error: &Error) -> String {
    match error {
        Error::Fixable(problem, fix) => format!("{problem}; {}", remedy(fix)),
        Error::NeedsLabel { candidates, .. } => {
            let listed = candidates.iter().map(|each| format!("{} ({})", each.column, candidate(each)));
            format!("{error}; choose one with --label: {}", some_of(listed, 20))
        }
        _ => error.to_string(),
    }
}

/// A few words on a column that could be the label.
pub fn candidate(candidate: &LabelCandidate) -> String {
    candidate.values.map_or("an amount".into(), |values| counted(values, "value"))
}

fn remedy(remedy: &Remedy) -> String {
    match remedy {
        Remedy::ChooseLabel => "name another column with --label",
        Remedy::ChooseDecimal => "give the decimal mark with --decimal point or --decimal comma",
        Remedy::ChooseDateOrder => "say which comes first with --date-order day or --date-order month",
        Remedy::ChooseEncoding => "save it as UTF-8, or name its encoding with --encoding",
        Remedy::ChooseSheet => "name one of those with --sheet",
        Remedy::SameUnit => "write it in the column's unit, or train with the column in --categorical",
        Remedy::KeepColumn => "name a column with --use to keep it",
        Remedy::IgnoreColumns => "leave some columns out with --ignore, or use fewer rows",
        Remedy::IgnoreCorrections => "give --no-corrections to ignore them",
        Remedy::GroupByFolder => "for a folder of pictures, give --group folder",
        Remedy::NameTestSet => "name the file of training pictures, and give the test pictures with --test",
        Remedy::NameWeights(url) => return format!("download {url} and name the file with --weights"),
        Remedy::ScoreAll => "give --split all to score every sample anyway",
        Remedy::Classify => "give --task classify with --model logistic, or leave both out",
        Remedy::Regress => "give --model linear or --model mlp, or leave the model out",
        Remedy::UseLogistic => "leave out those settings, or give --model logistic",
        Remedy::UseMlp => "leave out those settings, or give --model mlp",
        Remedy::UseCnn => "leave out those settings, or give --model cnn",
        Remedy::NoCnn | Remedy::FewerConvolutions(0) => "give --model mlp, without --conv or --augment",
        Remedy::UsePixels => "give --features pixels, or another model",
        Remedy::FewerConvolutions(most) => {
            return format!("give --conv at most {}, or a larger --size", counted(*most, "layer"));
        }
        Remedy::SmallerCnn => "give a smaller --conv, --hidden or --size",
        Remedy::SmallerModel => "give a smaller --hidden, or fewer inputs",
        Remedy::FewerPixels { size, per_class } => {
            let fixes = [
                size.map(|size| format!("--size {size}")),
                per_class.map(|most| format!("--per-class {most}")),
            ];
            let fixes: Vec<String> = fixes.into_iter().flatten().collect();
            return if fixes.is_empty() {
                "use fewer pictures".into()
            } else {
                format!("{} would fit", fixes.join(" or "))
            };
        }
        Remedy::LeaveOut(setting) => return format!("leave out --{setting}"),
    }
    .into()
}
