//! The page that `eval --report` writes. `maud` escapes every text that goes into it.

mod charts;
mod mistakes;
mod plot;
mod scores;
mod subject;

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use maud::{DOCTYPE, PreEscaped, html};

use perceptui::explain::{Effort, Importance};

use perceptui::text::{counted, printable};

use perceptui::{Error, files};

pub use self::subject::Subject;
use super::watch;
use crate::wording;

const GENERATOR: &str = "perceptui report";

/// Refuses a place that cannot be written, or that holds anything but an older report.
pub fn check_destination(path: &Path) -> Result<(), Error> {
    let (shown, mut start) = (path.display(), Vec::new());
    if path
        .extension()
        .is_some_and(|ending| !["html", "htm"].iter().any(|html| ending.eq_ignore_ascii_case(html)))
    {
        let name = path.with_extension("html");
        return Err(Error::Input(format!("{shown}: a report is an HTML page; name it {}", name.display())));
    }
    if path.is_file() {
        let _ = fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut start));
    }
    let is_ours = path.is_file() && (start.is_empty() || String::from_utf8_lossy(&start).contains(GENERATOR));
    if path.exists() && !is_ours {
        let problem = "exists and is not a perceptui report, so it will not be replaced";
        return Err(Error::Input(format!("{shown} {problem}; name another file, such as report.html")));
    }
    files::draft(path).map(drop).map_err(|cause| {
        let folder = files::folder_of(path).display();
        Error::Input(format!("cannot write in {folder}: {cause}; choose another place for the report"))
    })
}

/// A note without its last clause, if that tells which flag to give. The page's readers give none.
fn without_flags(note: &str) -> &str {
    note.rsplit_once("; ").filter(|(_, advice)| advice.contains("--")).map_or(note, |(fact, _)| fact)
}

pub fn write(path: &Path, subject: &Subject) -> Result<()> {
    let Subject { model, data, assessment, .. } = subject;
    let importance =
        watch::with_bar(|progress| Importance::of(&model.network, data, &data.test, Effort::Full, progress));
    // Pictures have no columns, and rows of one label give them no importance.
    let importance = if let Err(Error::Input(_)) = importance { None } else { Some(importance?) };
    let title = match data.label_name() {
        Some(label) => format!("Predicting {label} in {}", data.name),
        None => format!("Classifying the pictures of {}", data.name),
    };
    let about = [
        Some(format!(
            "{} model with {}",
            model.settings.model,
            counted(model.network.parameter_count(), "weight")
        )),
        Some(format!("scored on {}", counted(assessment.metrics.samples(), &data.kind().to_string()))),
        wording::threshold(&model.network, data.classes()),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(GENERATOR);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(&title)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (printable(&title)) }
                    p { (printable(&about.into_iter().flatten().collect::<Vec<_>>().join(" · "))) }
                }
                (scores::headline(subject))
                main {
                    (scores::classes(subject))
                    (charts::all(subject, importance.as_ref())?)
                    (mistakes::worst(subject, importance.as_ref()))
                }
                footer {
                    h2 { "About the data" }
                    ul { @for note in wording::notes(&data.notes) { li { (printable(without_flags(&note))) } } }
                    p { "Made with perceptui " (env!("CARGO_PKG_VERSION")) "." }
                }
            }
        }
    };
    Ok(files::write_atomically(path, page.into_string().as_bytes())?)
}
