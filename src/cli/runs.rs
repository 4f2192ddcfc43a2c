//! `perceptui runs`: listing the saved runs, and showing, stopping or deleting one.

use std::time::UNIX_EPOCH;

use anyhow::Result;
use indicatif::DecimalBytes;
use perceptui::store::backup;
use perceptui::store::runs::{Listed, Record, Runs};
use perceptui::text::counted;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{json, output, repeat, watch};
use crate::wording::{self, Differences};

const SETS: [&str; 3] = ["train", "validation", "test"];

/// List the saved runs, or show, stop or delete one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  perceptui runs show birds-2\n  perceptui runs stop photos-1")]
pub struct Args {
    #[command(subcommand)]
    action: Option<RunsAction>,
    /// Print one JSON object for each run
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum RunsAction {
    /// Print a run's data, settings and scores
    Show {
        #[arg(value_name = "RUN")]
        name: String,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Save and stop a run that is training in another process
    Stop {
        #[arg(value_name = "RUN")]
        name: String,
    },
    /// Delete saved runs
    Rm {
        #[arg(required = true, value_name = "RUN")]
        names: Vec<String>,
    },
}

pub fn run(Args { action, json }: Args) -> Result<()> {
    let runs = Runs::of_user()?;
    match action {
        None => list(&runs, json),
        Some(RunsAction::Show { name, json: own }) if json || own => {
            Ok(output::line(object(&runs.describe(&name)?))?)
        }
        Some(RunsAction::Show { name, .. }) => Ok(output::lines(details(&runs.describe(&name)?))?),
        Some(RunsAction::Stop { name }) => stop(&runs, &name),
        Some(RunsAction::Rm { names }) => Ok(runs.remove(&names)?),
    }
}

fn stop(runs: &Runs, name: &str) -> Result<()> {
    let was_open = watch::with_bar(|progress| runs.stop(name, progress))?;
    let run = runs.describe(name)?;
    let (reached, last) = run.progress();
    let text = if !was_open {
        format!("{name} is not training, so there is nothing to stop")
    } else if run.record.is_unfinished() {
        format!(
            "stopped {name} at iteration {reached}/{last}; go on with: {}",
            repeat::resume_command(name, None)
        )
    } else {
        format!("{name} had already ended, and is now open nowhere")
    };
    Ok(output::line(text)?)
}

fn list(runs: &Runs, as_json: bool) -> Result<()> {
    runs.tidy();
    let readable = |name: &String| {
        runs.describe(name).inspect_err(|cause| output::note(wording::passed_over(name, cause))).ok()
    };
    let names = runs.names();
    let listed: Vec<Listed> = names.iter().filter_map(readable).collect();
    if names.is_empty() {
        output::note("there are no saved runs; `perceptui train` makes one");
    } else if as_json {
        output::lines(listed.iter().map(object))?;
    } else {
        output::lines(table(&listed))?;
        let (count, size) = (counted(names.len(), "run"), DecimalBytes(runs.bytes()));
        output::line(format!("{count}, {size} in {}", runs.folder.display()))?;
    }
    Ok(())
}

/// For each run, the settings in which it differs from the others on the same data.
fn differing_settings(listed: &[Listed]) -> Vec<Vec<String>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, Listed { record, .. }) in listed.iter().enumerate() {
        match groups.iter_mut().find(|group| listed[group[0]].record.is_on(&record.spec, &record.keys)) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let mut all = vec![Vec::new(); listed.len()];
    for group in groups {
        let records = group.iter().map(|&place| &listed[place].record);
        let differences = Differences::of(records.map(|record| (&record.state, &record.spec)));
        for (member, place) in group.into_iter().enumerate() {
            // These two have columns of their own.
            let names = differences.names().filter(|name| !["model", "iterations"].contains(name));
            all[place] = differences.phrases(member, names);
        }
    }
    all
}

fn table(listed: &[Listed]) -> Vec<String> {
    let row = |run: &Listed| {
        let ((reached, last), Record { state, is_regression, .. }) = (run.progress(), &run.record);
        let unit = if *is_regression { "RMSE " } else { "" };
        vec![
            run.name.clone(),
            wording::run_state(run).into(),
            wording::ago(run.saved),
            state.settings.model.to_string(),
            format!("{reached}/{last}"),
            run.scores()[2]
                .map_or("-".into(), |score| format!("{unit}{}", wording::score(score, *is_regression))),
            if run.record.lacks_weights { "no weights".into() } else { DecimalBytes(run.bytes).to_string() },
        ]
    };
    let header = ["run", "state", "saved", "model", "iteration", "test", "size"].map(String::from).to_vec();
    let lines = output::table(&[header].into_iter().chain(listed.iter().map(row)).collect::<Vec<_>>(), 4);
    let window = rustix::termios::tcgetwinsize(std::io::stdout()).ok().filter(|window| window.ws_col > 0);
    let width = window.map_or(usize::MAX, |window| window.ws_col.into());
    let settings = [vec!["settings".to_owned()]].into_iter().chain(differing_settings(listed));
    let with_settings = |(line, settings): (String, Vec<String>)| {
        let room = width.saturating_sub(line.width() + 2);
        [vec![line], wording::phrase_lines(&settings, room, 1)].concat().join("  ")
    };
    lines.into_iter().zip(settings).map(with_settings).collect()
}

fn object(run: &Listed) -> Value {
    let (Record { spec, state, is_regression, .. }, (reached, last)) = (&run.record, run.progress());
    let mut fields = json!({
        "name": run.name,
        "state": run.status(),
        "iteration": reached,
        "iterations": last,
        "best_iteration": state.best.map(|best| best.iteration),
        "data": spec.source.to_string(),
        "task": if *is_regression { "regress" } else { "classify" },
        "settings": json::settings(&state.settings),
        "saved": run.saved.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "bytes": run.bytes,
        "has_weights": !run.record.lacks_weights,
        "out": run.record.out.path,
        "pid": run.holder.as_ref().map(|holder| holder.process),
        "host": run.holder.as_ref().map(|holder| &holder.host),
    });
    for (set, score) in SETS.into_iter().zip(run.scores()) {
        fields[format!("{set}_accuracy")] = score.filter(|_| !is_regression).into();
        if *is_regression {
            fields[format!("{set}_rmse")] = score.into();
        }
    }
    fields
}

fn details(run: &Listed) -> Vec<String> {
    let (Record { spec, state, is_regression, out, .. }, (reached, last)) = (&run.record, run.progress());
    let kept = state.kept_iteration().map(|iteration| format!(", keeping iteration {iteration}"));
    let mut rows = vec![
        ("run".to_owned(), run.name.clone()),
        (
            "state".into(),
            format!("{} at iteration {reached}/{last}{}", wording::run_state(run), kept.unwrap_or_default()),
        ),
    ];
    let mut add =
        |name: &str, value: Option<String>| rows.extend(value.map(|value| (name.to_owned(), value)));
    add(
        "open in",
        run.holder.as_ref().map(|holder| format!("process {} on {}", holder.process, holder.host)),
    );
    add(
        "sweep",
        run.record.sweep.as_ref().map(|sweep| format!("{} to follow", counted(sweep.waiting.len(), "run"))),
    );
    add("data", Some(spec.source.to_string()));
    add("label", spec.columns.label.clone());
    for (set, score) in SETS.into_iter().zip(run.scores()) {
        let name = format!("{set} {}", wording::score_name(*is_regression));
        add(&name, score.map(|score| wording::score(score, *is_regression)));
    }
    let standing = |path| match &out.written {
        None => "not written yet",
        Some(own) if backup::digest(path).as_ref() == Some(own) => "written",
        Some(_) => "written, but since replaced or moved",
    };
    add("model file", out.path.as_ref().map(|path| format!("{} ({})", path.display(), standing(path))));
    let weights = if run.record.lacks_weights { ", without its weights" } else { "" };
    add("saved", Some(format!("{}, {}{weights}", wording::ago(run.saved), DecimalBytes(run.bytes))));

    rows.push(Default::default());
    let settings =
        wording::describe_run(state, spec).into_iter().filter(|(_, value)| value != wording::UNSET);
    rows.extend(settings.map(|(name, value)| (name.to_owned(), value)));
    output::table(&rows.into_iter().map(|(name, value)| vec![name, value]).collect::<Vec<_>>(), 2)
}
